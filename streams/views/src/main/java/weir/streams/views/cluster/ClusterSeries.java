package weir.streams.views.cluster;

import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import weir.connectors.runtime.status.Gauges;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.QueueGroup;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.Size;

/**
 * The latest samples as Prometheus series. A scrape reads only memory. Each scope has its own names, since a job or a
 * node can be in several partitions and sums over them would count it twice.
 *
 * @param mostNames of users, of accounts and of reasons
 * @param mostNodes a larger cluster gets no series per node
 */
public record ClusterSeries(ClusterView view, int mostNames, int mostNodes) implements MultiCollector {
    private static final String EVERY_TASK = "Allocated or asked for, with every array task counted.";

    @Override
    public MetricSnapshots collect() {
        var gauges = new Gauges();
        long now = view.now();
        for (var reading : view.readings()) {
            Labels cluster = Labels.of("cluster", reading.latest().getCluster());
            Labels kind = cluster.add("kind", reading.latest().getKind());
            Optional<Sample> current = reading.current(now);
            gauges.add(
                    "weir_poll_up", "1 if the latest poll succeeded and is recent.", kind, current.isPresent() ? 1 : 0);
            if (reading.lastGood() != null) {
                gauges.add(
                        "weir_poll_last_success_timestamp_seconds",
                        "When the last poll that succeeded began.",
                        kind,
                        reading.lastGood().getSampleTime());
            }
            current.ifPresent(sample -> figures(gauges, cluster, sample));
        }
        return gauges.snapshots();
    }

    private void figures(Gauges gauges, Labels cluster, Sample sample) {
        if (sample.getResponseSeconds() != null) {
            gauges.add(
                    "weir_poll_response_seconds",
                    "How long squeue, sinfo or sdiag took.",
                    cluster.add("kind", sample.getKind()),
                    sample.getResponseSeconds());
        }
        switch (sample.getKind()) {
            case Samples.QUEUE -> queue(gauges, cluster, sample);
            case Samples.NODES -> nodes(gauges, cluster, sample);
            default ->
                sample.getFigures()
                        .forEach((name, value) -> gauges.add(
                                "weir_sdiag",
                                "A figure of sdiag. Cycle times are in microseconds.",
                                cluster.add("figure", name),
                                value));
        }
    }

    private void queue(Gauges gauges, Labels cluster, Sample sample) {
        var all = new QueueTotals(sample.getQueue());
        Function<String, String> reason =
                Gauges.largest(all.pending().by(QueueTotals::reason), QueueTotals::jobs, mostNames);
        boolean gpusKnown = !sample.getGpusUntracked();
        jobs(gauges, "cluster", cluster, all, gpusKnown);
        reasons(gauges, "cluster", cluster, all, reason);
        all.byPartition(sample.getPartitions()).forEach((name, jobs) -> {
            jobs(gauges, "partition", cluster.add("partition", name), jobs, gpusKnown);
            reasons(gauges, "partition", cluster.add("partition", name), jobs, reason);
        });
        bounded(all, QueueGroup::getUserName)
                .forEach((name, jobs) -> jobs(gauges, "user", cluster.add("user", name), jobs, gpusKnown));
        bounded(all, QueueGroup::getAccount)
                .forEach((name, jobs) -> jobs(gauges, "account", cluster.add("account", name), jobs, gpusKnown));
        if (sample.getMaxJobCount() != null) {
            gauges.add("weir_cluster_max_jobs", "Slurm's MaxJobCount.", cluster, sample.getMaxJobCount());
        }
        for (var starts : sample.getStarts()) {
            Labels labels = cluster.add("partition", starts.getPartition());
            String help = "From eligible to start, of the jobs that started in the last five minutes.";
            gauges.add("weir_partition_started_max_wait_seconds", help, labels, starts.getMaxWaitSeconds());
            gauges.add(
                    "weir_partition_started_mean_wait_seconds",
                    help,
                    labels,
                    (double) starts.getTotalWaitSeconds() / starts.getJobs());
        }
    }

    private Map<String, QueueTotals> bounded(QueueTotals all, Function<QueueGroup, String> name) {
        return all.by(name.andThen(Gauges.largest(all.by(name), QueueTotals::cpus, mostNames)));
    }

    private static void jobs(Gauges gauges, String scope, Labels labels, QueueTotals all, boolean gpusKnown) {
        String prefix = "weir_" + scope + "_";
        var states = new TreeMap<>(all.by(QueueGroup::getState));
        states.putIfAbsent("RUNNING", all.running());
        states.putIfAbsent("PENDING", all.pending());
        states.forEach((state, jobs) -> {
            Labels of = labels.add("state", state.toLowerCase(Locale.ROOT));
            gauges.add(prefix + "jobs", "Lines of squeue, so an array's waiting tasks count once.", of, jobs.jobs());
            gauges.add(prefix + "tasks", "Jobs, with every array task counted.", of, jobs.tasks());
            gauges.add(prefix + "job_cpus", "CPUs allocated to jobs, or asked for.", of, jobs.cpus());
            gauges.add(prefix + "task_cpus", EVERY_TASK, of, jobs.taskCpus());
            if (jobs.memoryIsKnown()) {
                gauges.add(
                        prefix + "job_memory_bytes",
                        "Memory allocated, or asked for.",
                        of,
                        jobs.memoryMib() * Size.MIB);
                gauges.add(prefix + "task_memory_bytes", EVERY_TASK, of, (double) jobs.taskMemoryMib() * Size.MIB);
            }
            if (gpusKnown) {
                gauges.add(prefix + "job_gpus", "GPUs allocated to jobs, or asked for.", of, jobs.gpus());
                gauges.add(prefix + "task_gpus", EVERY_TASK, of, jobs.taskGpus());
            }
        });
        if (all.eligibleJobs() > 0) {
            String help = "How long the pending jobs have been eligible.";
            gauges.add(prefix + "pending_max_wait_seconds", help, labels, all.maxWaitSeconds());
            gauges.add(prefix + "pending_mean_wait_seconds", help, labels, all.meanWaitSeconds());
        }
    }

    private static void reasons(
            Gauges gauges, String scope, Labels labels, QueueTotals all, Function<String, String> bound) {
        all.pending()
                .by(group -> bound.apply(QueueTotals.reason(group)))
                .forEach((reason, jobs) -> gauges.add(
                        "weir_" + scope + "_pending_jobs",
                        "Pending jobs by reason.",
                        labels.add("reason", reason),
                        jobs.jobs()));
    }

    private void nodes(Gauges gauges, Labels cluster, Sample sample) {
        NodeTotals all = NodeTotals.of(sample).inAnyPartition();
        states(gauges, "cluster", cluster, all);
        capacity(gauges, "cluster", cluster, all);
        all.byPartition().forEach((name, nodes) -> {
            states(gauges, "partition", cluster.add("partition", name), nodes);
            capacity(gauges, "partition", cluster.add("partition", name), nodes);
        });
        if (all.nodes().size() <= mostNodes) {
            for (var node : all.nodes()) {
                Labels labels = cluster.add("node", node.getNode());
                gauges.add("weir_node_state", "1 for the node's state.", labels.add("state", node.getState()), 1);
                capacity(gauges, "node", labels, all.only(node));
            }
        }
    }

    private static void states(Gauges gauges, String scope, Labels labels, NodeTotals nodes) {
        for (String activity : NodeTotals.ACTIVITIES) {
            gauges.add(
                    "weir_" + scope + "_nodes",
                    "Nodes as sinfo counts them under A/I/O/T. One that does not respond is not idle.",
                    labels.add("activity", activity),
                    nodes.count(activity));
        }
        nodes.countByState()
                .forEach((state, count) -> gauges.add(
                        "weir_" + scope + "_nodes_by_state",
                        "Nodes by sinfo's state.",
                        labels.add("state", state),
                        count));
    }

    private static void capacity(Gauges gauges, String scope, Labels labels, NodeTotals nodes) {
        String prefix = "weir_" + scope + "_";
        String all = "What the nodes have, offline ones included.";
        String used = "What is allocated on the nodes, through any partition.";
        gauges.add(prefix + "cpus", all, labels, nodes.sum(NodeStatus::getCpus));
        gauges.add(prefix + "memory_bytes", all, labels, nodes.sum(NodeStatus::getMemoryMib) * Size.MIB);
        gauges.add(prefix + "gpus", all, labels, nodes.sum(NodeStatus::getGpus));
        gauges.add(prefix + "allocated_cpus", used, labels, nodes.sum(NodeStatus::getAllocatedCpus));
        Long memory = nodes.allocatedMemoryMib();
        if (memory != null) {
            gauges.add(prefix + "allocated_memory_bytes", used, labels, memory * Size.MIB);
        }
        Double gpus = nodes.allocatedGpus();
        if (gpus != null) {
            gauges.add(prefix + "allocated_gpus", used, labels, gpus);
        }
    }
}
