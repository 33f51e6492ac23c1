package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.Meter;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.cli.protocol.RequestTarget;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.Size;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.NodeTotals;
import weir.streams.views.cluster.QueueTotals;
import weir.streams.views.cluster.Samples;

/** {@code /}: the cluster now. What the poll saw is shown only as counts, which name no user and no job. */
record OverviewPage(ClusterView samples, JobListPage jobList, UsagePage usage, Formats formats) {
    private static final int LATEST_JOBS = 10;
    private static final int MOST_REASONS = 8;
    private static final int MOST_SQUARES = 2000;

    private record Tile(
            String label,
            String value,
            String detail,
            @Nullable Meter meter) {}

    private record Partition(
            String name,
            String running,
            String pending,
            String longestWait,
            String nodes,
            String offline,
            Meter cpu,
            Meter memory,
            Meter gpu) {}

    private record Reason(String name, String count, Meter share) {}

    private record Square(String tip, String tone) {}

    private record View(
            String title,
            List<Choice> choices,
            @Nullable String polled,
            List<String> warnings,
            List<Tile> tiles,
            List<Partition> partitions,
            List<Reason> reasons,
            List<Square> squares,
            UsagePage.BarChart chart,
            List<JobListRow> jobs) {}

    Object show(PageVisit visit) {
        Context request = visit.request();
        List<String> clusters = samples.clusters();
        String cluster = requireNonNullElse(request.queryParam("cluster"), clusters.isEmpty() ? "" : clusters.get(0));
        if (!cluster.isEmpty() && !clusters.contains(cluster)) {
            throw ApiException.notFound("Weir has no poll of a cluster " + cluster + ".");
        }
        var warnings = new ArrayList<String>();
        Optional<Sample> queue = sample(cluster, Samples.QUEUE, warnings);
        Optional<Sample> nodes = sample(cluster, Samples.NODES, warnings);
        Caller caller = Caller.of(request);
        // With one cluster polled, history from any other has no page of its own.
        boolean any = clusters.size() < 2;
        return new View(
                cluster.isEmpty() ? "Cluster" : cluster,
                clusters.stream()
                        .filter(name -> !any)
                        .map(name -> new Choice(
                                name, RequestTarget.of("").with("cluster", name).toString(), name.equals(cluster)))
                        .toList(),
                queue.map(sample -> formats.time(sample.getSampleTime())).orElse(null),
                warnings,
                tiles(queue, nodes),
                partitions(queue, nodes),
                queue.map(OverviewPage::reasons).orElse(List.of()),
                nodes.map(OverviewPage::squares).orElse(List.of()),
                usage.chart(
                        2,
                        hour -> caller.maySeeUser(hour.getUserName())
                                && (any || hour.getCluster().equals(cluster))),
                jobList.latest(caller, run -> any || run.getCluster().equals(cluster), LATEST_JOBS));
    }

    /** The last good sample, with a warning if it is no longer current. */
    private Optional<Sample> sample(String cluster, String kind, List<String> warnings) {
        return samples.reading(cluster, kind).map(reading -> {
            Sample good = reading.lastGood();
            if (reading.current(formats.now()).isEmpty()) {
                String age = good == null ? "unknown" : "stale, from " + formats.time(good.getSampleTime());
                warnings.add("The figures of the " + kind + " are " + age + ": " + reading.trouble() + ".");
            }
            return good;
        });
    }

    private static List<Tile> tiles(Optional<Sample> queue, Optional<Sample> nodes) {
        var tiles = new ArrayList<Tile>();
        queue.map(sample -> new QueueTotals(sample.getQueue())).ifPresent(all -> {
            tiles.add(new Tile(
                    "Running",
                    Formats.count(all.running().jobs()),
                    "on " + Formats.count(all.running().cpus()) + " CPUs",
                    null));
            tiles.add(new Tile(
                    "Pending",
                    Formats.count(all.pending().tasks()),
                    all.eligibleJobs() == 0 ? "none eligible" : "longest " + Formats.duration(all.maxWaitSeconds()),
                    null));
        });
        nodes.ifPresent(sample -> {
            NodeTotals all = NodeTotals.of(sample).inAnyPartition();
            tiles.add(gauge("Nodes busy", all.count("busy"), all.nodes().size()));
            tiles.add(gauge("CPUs", all.sum(NodeStatus::getAllocatedCpus), all.sum(NodeStatus::getCpus)));
            Meter memory = memory(all);
            tiles.add(new Tile(
                    "Memory",
                    memory.text(),
                    "of " + Size.readable(all.sum(NodeStatus::getMemoryMib) * Size.MIB),
                    memory));
            Double gpus = all.allocatedGpus();
            if (all.sum(NodeStatus::getGpus) > 0 && gpus != null) {
                // A GPU that is held in part is not free.
                tiles.add(gauge("GPUs", (long) Math.ceil(gpus - 1e-6), all.sum(NodeStatus::getGpus)));
            }
        });
        return tiles;
    }

    private static Tile gauge(String label, long used, long total) {
        Meter meter = Meter.share((double) used, (double) total);
        return new Tile(label, meter.text(), Formats.count(used) + " of " + Formats.count(total), meter);
    }

    private static Meter memory(NodeTotals nodes) {
        return Meter.share(nodes.allocatedMemoryMib(), (double) nodes.sum(NodeStatus::getMemoryMib));
    }

    private static List<Partition> partitions(Optional<Sample> queue, Optional<Sample> nodes) {
        Map<String, QueueTotals> jobs = queue.<Map<String, QueueTotals>>map(
                        sample -> new QueueTotals(sample.getQueue()).byPartition(sample.getPartitions()))
                .orElse(Map.of());
        Map<String, NodeTotals> hosts = nodes.<Map<String, NodeTotals>>map(
                        sample -> NodeTotals.of(sample).byPartition())
                .orElse(Map.of());

        var names = new TreeSet<>(jobs.keySet());
        names.addAll(hosts.keySet());
        return names.stream()
                .map(name -> partition(name, jobs.get(name), hosts.get(name)))
                .toList();
    }

    private static Partition partition(String name, @Nullable QueueTotals jobs, @Nullable NodeTotals nodes) {
        NodeTotals some = nodes != null ? nodes : new NodeTotals(List.of(), Map.of(), false);
        return new Partition(
                name,
                Formats.count(jobs == null ? null : jobs.running().jobs()),
                Formats.count(jobs == null ? null : jobs.pending().tasks()),
                Formats.duration(jobs == null || jobs.eligibleJobs() == 0 ? null : jobs.maxWaitSeconds()),
                Formats.count(nodes == null ? null : nodes.nodes().size()),
                Formats.count(nodes == null ? null : nodes.count("offline")),
                Meter.share((double) some.sum(NodeStatus::getAllocatedCpus), (double) some.sum(NodeStatus::getCpus)),
                memory(some),
                Meter.share(some.allocatedGpus(), (double) some.sum(NodeStatus::getGpus)));
    }

    private static List<Reason> reasons(Sample queue) {
        QueueTotals pending = new QueueTotals(queue.getQueue()).pending();
        return pending.by(QueueTotals::reason).entrySet().stream()
                .sorted(Comparator.comparingLong(reason -> -reason.getValue().tasks()))
                .limit(MOST_REASONS)
                .map(reason -> new Reason(
                        reason.getKey(),
                        Formats.count(reason.getValue().tasks()),
                        Meter.share((double) reason.getValue().tasks(), (double) pending.tasks())))
                .toList();
    }

    private static List<Square> squares(Sample nodes) {
        if (nodes.getNodes().size() > MOST_SQUARES) {
            return List.of();
        }
        return nodes.getNodes().stream()
                .map(node -> new Square(
                        node.getNode() + ": " + node.getState() + ", " + node.getAllocatedCpus() + " of "
                                + node.getCpus() + " CPUs" + (node.getReason() == null ? "" : "; " + node.getReason()),
                        switch (node.getActivity()) {
                            case "offline" -> "poor";
                            case "idle" -> "idle";
                            default -> node.getAllocatedCpus() < node.getCpus() ? "partly" : "plain";
                        }))
                .toList();
    }
}
