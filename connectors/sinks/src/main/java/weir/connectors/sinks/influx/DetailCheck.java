package weir.connectors.sinks.influx;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import weir.schemas.avro.NodeLoad;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.QueueGroup;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.NodeTotals;
import weir.streams.views.cluster.QueueTotals;
import weir.streams.views.cluster.Samples;

/** TIG's detail check: resources by node, partition and user, and pending times. The last poll of a step stands. */
public final class DetailCheck {
    private record Holder(String partition, String user) {}

    private record Written(long nanos, Set<Holder> holders) {}

    private final Duration step;
    private final Map<String, Written> lastByCluster = new HashMap<>();

    public DetailCheck(Duration step) {
        this.step = step;
    }

    public List<Point> points(Sample sample) {
        long nanos = SchedulerCheck.stamp(sample, step);
        var points = new ArrayList<Point>();
        if (sample.getFailure() == null && sample.getKind().equals(Samples.NODES)) {
            NodeTotals all = NodeTotals.of(sample).inAnyPartition();
            all.nodes().forEach(node -> node(points, nanos, node, all.loadsOn(node), sample.getLoadsKnown()));
        }
        if (sample.getFailure() == null && sample.getKind().equals(Samples.QUEUE)) {
            var partitions = new QueueTotals(sample.getQueue()).byPartition(List.of());
            users(points, nanos, sample, partitions);
            partitions.forEach((partition, jobs) -> {
                waits(points, nanos, partition, jobs, "user", QueueGroup::getUserName);
                waits(points, nanos, partition, jobs, "account", QueueGroup::getAccount);
            });
            for (var starts : sample.getStarts()) {
                double mean = (double) starts.getTotalWaitSeconds() / starts.getJobs();
                points.add(wait(nanos, starts.getPartition(), "started", starts.getMaxWaitSeconds(), mean));
            }
        }
        return points;
    }

    private static void node(List<Point> points, long nanos, NodeStatus node, List<NodeLoad> loads, boolean known) {
        // Without squeue's half, the dashboards would divide an older load by this capacity, or nothing by it.
        if (!known) {
            return;
        }
        String[] state = node.getFullState().split("\\+", 2);
        for (String partition : Samples.partitions(node.getPartitions())) {
            List<NodeLoad> own = loads.stream()
                    .filter(load -> load.getPartition().equals(partition))
                    .toList();
            points.add(load(nanos, node, partition, own, own.size() == loads.size())
                    .text("master_state", node.getFullState())
                    .text("primary_state", state[0])
                    .text("other_states", state.length > 1 ? state[1] : "none"));
        }
        points.add(load(nanos, node, "all", loads, true));
    }

    /** @param all the loads are all that the node has, so that its own count of GPUs is theirs */
    private static Point load(long nanos, NodeStatus node, String partition, List<NodeLoad> loads, boolean all) {
        Double gpus = all ? node.getAllocatedGpus() : null;
        if (gpus == null && (loads.isEmpty() || !node.getGpusUntracked())) {
            gpus = loads.stream().mapToDouble(NodeLoad::getGpus).sum();
        }
        return new Point("slurm_detail_node_data", nanos)
                .tag("node", node.getNode())
                .tag("partition", partition)
                .field(
                        "job_count",
                        loads.stream().mapToDouble(NodeLoad::getJobs).sum())
                .field(
                        "cores_used",
                        loads.stream().mapToDouble(NodeLoad::getCpus).sum())
                .field(
                        "mem_allocated",
                        loads.stream().mapToDouble(NodeLoad::getMemoryMib).sum())
                .fieldIfKnown("gpu_used", gpus)
                .field("cores_avail_total", (double) node.getCpus())
                .field("mem_avail_total", (double) node.getMemoryMib())
                .field("gpu_avail_total", (double) node.getGpus());
    }

    private void users(List<Point> points, long nanos, Sample sample, Map<String, QueueTotals> partitions) {
        var holders = new HashSet<Holder>();
        partitions.forEach((partition, jobs) -> jobs.by(QueueGroup::getUserName).forEach((user, own) -> {
            var holder = new Holder(partition, user);
            holders.add(holder);
            points.add(resources(nanos, holder, own, sample));
        }));
        Written last = lastByCluster.put(sample.getCluster(), new Written(nanos, holders));
        if (last != null && last.nanos == nanos) {
            // A user who has left since this step's previous poll would otherwise keep that poll's cores.
            last.holders.stream()
                    .filter(holder -> !holders.contains(holder))
                    .forEach(holder -> points.add(resources(nanos, holder, new QueueTotals(List.of()), sample)));
        }
    }

    private static Point resources(long nanos, Holder holder, QueueTotals jobs, Sample sample) {
        QueueTotals running = jobs.running();
        QueueTotals pending = jobs.pending();
        boolean gpusKnown = !sample.getGpusUntracked();
        return new Point("slurm_user_resource_data", nanos)
                .tag("partition", holder.partition)
                .tag("username", holder.user)
                .field("cores_used", (double) running.cpus())
                .field("mem_used_mb", (double) running.memoryMib())
                .fieldIfKnown("gpus_used", gpusKnown ? Double.valueOf((double) running.gpus()) : null)
                .field("cores_pending", (double) pending.cpus())
                .field("mem_pending", (double) pending.memoryMib())
                .fieldIfKnown("gpu_pending", gpusKnown ? Double.valueOf((double) pending.gpus()) : null);
    }

    private static void waits(
            List<Point> points,
            long nanos,
            String partition,
            QueueTotals jobs,
            String tag,
            Function<QueueGroup, String> name) {
        jobs.by(name).forEach((value, own) -> {
            if (own.eligibleJobs() > 0 && !value.isEmpty()) {
                points.add(wait(nanos, partition, "pending", own.maxWaitSeconds(), own.meanWaitSeconds())
                        .tag(tag, value));
            }
        });
    }

    private static Point wait(long nanos, String partition, String type, long max, double mean) {
        return new Point("slurm_pending_job_data", nanos)
                .tag("partition", partition)
                .tag("type", type)
                .field("max_pending_time", (double) max)
                .field("avg_pending_time", mean);
    }
}
