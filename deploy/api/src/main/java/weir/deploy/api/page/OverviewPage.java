package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.Meter;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageTile;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.layout.Tab;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.NodeTotals;
import weir.streams.views.cluster.QueueTotals;
import weir.streams.views.cluster.Samples;

/** {@code /}: the cluster now. What the poll saw of the queue is shown only as counts, which name no user and no job. */
record OverviewPage(ClusterView samples, JobListPage jobList, UsagePage usage) {
    private static final int LATEST_JOBS = 10;
    private static final int CHART_DAYS = 2;

    private record Partition(String name, Optional<QueueTotals> jobs, Optional<NodeTotals> nodes) {}

    /** The ways from the counts to their jobs. Those who may not see all of the jobs get none. */
    private record Links(String cluster, boolean open) {
        @Nullable
        JobsLink to(JobState state, UnaryOperator<JobsLink> narrowing) {
            return open ? narrowing.apply(JobsLink.ALL.where("cluster", cluster).states(List.of(state))) : null;
        }
    }

    private record View(
            String title,
            List<Choice> choices,
            @Nullable String polled,
            List<String> warnings,
            List<PageTile> tiles,
            PageTable.@Nullable View partitions,
            PageTable.@Nullable View reasons,
            PageTable.@Nullable View nodeStates,
            PageTable.@Nullable View outages,
            @Nullable UsageChart chart,
            @Nullable String chartOf,
            String jobsHeading,
            String allJobs,
            PageTable.View jobs) {}

    Object show(PageVisit visit) {
        List<String> clusters = samples.clusters();
        String cluster = requireNonNullElse(visit.address().get("cluster"), clusters.isEmpty() ? "" : clusters.get(0));
        if (!cluster.isEmpty() && !clusters.contains(cluster)) {
            throw ApiException.notFound("Weir has no poll of a cluster " + cluster + ".");
        }
        var warnings = new ArrayList<String>();
        Optional<Sample> queue = sample(visit, cluster, Samples.QUEUE, warnings);
        Optional<Sample> nodes = sample(visit, cluster, Samples.NODES, warnings);
        var links = new Links(cluster, visit.caller().seesAll());
        boolean onlyALink = PageVisit.holdsOnlyALink(visit.caller());
        // With one cluster polled, history from any other has no page of its own.
        boolean any = clusters.size() < 2;
        PageAddress ofCluster = PageAddress.of(Tab.USAGE.path()).with("cluster", any || onlyALink ? null : cluster);
        return new View(
                cluster.isEmpty() ? "Cluster" : cluster,
                any
                        ? List.of()
                        : PageAddress.of("").with("cluster", cluster).choices("cluster", clusters, name -> name),
                queue.map(sample -> visit.formats().time(sample.getSampleTime()))
                        .orElse(null),
                warnings,
                tiles(queue, nodes, links),
                partitions(visit, queue, nodes, links),
                queue.map(sample -> reasons(visit, sample, links)).orElse(null),
                nodes.map(sample -> nodeStates(visit, sample.getNodes())).orElse(null),
                nodes.map(sample -> NodeOutages.show(visit, sample)).orElse(null),
                onlyALink ? null : usage.chart(visit, PagePeriod.lastDays(CHART_DAYS, visit.formats()), ofCluster),
                links.open ? null : visit.whose("Usage"),
                links.open ? "Latest jobs" : visit.whose("Jobs"),
                JobsLink.ALL.filteredAs(ofCluster).toString(),
                jobList.latest(visit, ofCluster.filter(), LATEST_JOBS));
    }

    /** The last good sample, with a warning if it is no longer current. The cause can name hosts and accounts. */
    private Optional<Sample> sample(PageVisit visit, String cluster, String kind, List<String> warnings) {
        Formats formats = visit.formats();
        return samples.reading(cluster, kind).map(reading -> {
            Sample good = reading.lastGood();
            if (reading.current(formats.now()).isEmpty()) {
                String age = good == null ? "unknown" : "stale, from " + formats.time(good.getSampleTime());
                String cause = visit.caller().seesAll() ? ": " + reading.trouble() : "";
                warnings.add("The figures of the " + kind + " are " + age + cause + ".");
            }
            return good;
        });
    }

    private static List<PageTile> tiles(Optional<Sample> queue, Optional<Sample> nodes, Links links) {
        var tiles = new ArrayList<PageTile>();
        queue.map(sample -> new QueueTotals(sample.getQueue())).ifPresent(all -> {
            tiles.add(new PageTile(
                    "Running",
                    Formats.count(all.running().jobs()),
                    "on " + Words.count(all.running().cpus(), "CPU"),
                    null,
                    links.to(JobState.RUNNING, jobs -> jobs)));
            tiles.add(new PageTile(
                    "Pending",
                    Formats.count(all.pending().tasks()),
                    all.eligibleJobs() == 0 ? "none eligible" : "longest " + Formats.duration(all.maxWaitSeconds()),
                    null,
                    links.to(JobState.PENDING, jobs -> jobs.largestFirst("wait"))));
        });
        nodes.ifPresent(sample -> {
            NodeTotals all = NodeTotals.of(sample).inAnyPartition();
            tiles.add(gauge("Nodes busy", all.count("busy"), all.nodes().size()));
            tiles.add(gauge("CPUs", all.sum(NodeStatus::getAllocatedCpus), all.sum(NodeStatus::getCpus)));
            long memoryMib = all.sum(NodeStatus::getMemoryMib);
            Meter memory = Meter.share(all.allocatedMemoryMib(), (double) memoryMib);
            tiles.add(new PageTile("Memory", memory.text(), "of " + Size.readable(memoryMib * Size.MIB), memory, null));
            Double gpus = all.allocatedGpus();
            if (all.sum(NodeStatus::getGpus) > 0 && gpus != null) {
                // A GPU that is held in part is not free.
                tiles.add(gauge("GPUs", (long) Math.ceil(gpus - 1e-6), all.sum(NodeStatus::getGpus)));
            }
        });
        return tiles;
    }

    private static PageTile gauge(String label, long used, long total) {
        Meter meter = Meter.share((double) used, (double) total);
        return new PageTile(label, meter.text(), Formats.count(used) + " of " + Formats.count(total), meter, null);
    }

    private static PageTable.@Nullable View partitions(
            PageVisit visit, Optional<Sample> queue, Optional<Sample> nodes, Links links) {
        Map<String, QueueTotals> jobs = queue.<Map<String, QueueTotals>>map(
                        sample -> new QueueTotals(sample.getQueue()).byPartition(sample.getPartitions()))
                .orElse(Map.of());
        Map<String, NodeTotals> hosts = nodes.<Map<String, NodeTotals>>map(
                        sample -> NodeTotals.of(sample).byPartition())
                .orElse(Map.of());
        var names = new TreeSet<>(jobs.keySet());
        names.addAll(hosts.keySet());
        List<Partition> rows = names.stream()
                .map(name ->
                        new Partition(name, Optional.ofNullable(jobs.get(name)), Optional.ofNullable(hosts.get(name))))
                .toList();
        var table = new PageTable<Partition>("partitions", "Partitions")
                .text("name", "Name", Partition::name)
                .count("running", "Running", ofJobs(all -> all.running().jobs()))
                .link(row -> links.to(JobState.RUNNING, link -> link.where("partition", row.name)))
                .count("pending", "Pending", ofJobs(all -> all.pending().tasks()))
                .link(row -> links.to(
                        JobState.PENDING,
                        link -> link.where("partition", row.name).largestFirst("wait")))
                .duration("wait", "Longest wait", ofJobs(all -> all.eligibleJobs() == 0 ? null : all.maxWaitSeconds()))
                .count("nodes", "Nodes", ofNodes(all -> all.nodes().size()))
                .count("out", "Out of service", ofNodes(all -> all.sum(node -> NodeOutages.isOut(node) ? 1 : 0)))
                .share(
                        "cpus",
                        "CPUs",
                        ofNodes(all -> percent(all.sum(NodeStatus::getAllocatedCpus), all.sum(NodeStatus::getCpus))))
                .share(
                        "memory",
                        "Memory",
                        ofNodes(all -> percent(all.allocatedMemoryMib(), all.sum(NodeStatus::getMemoryMib))))
                .share("gpus", "GPUs", ofNodes(all -> percent(all.allocatedGpus(), all.sum(NodeStatus::getGpus))));
        return rows.isEmpty() ? null : visit.show(table.fixed(), rows);
    }

    private static PageTable.@Nullable View reasons(PageVisit visit, Sample queue, Links links) {
        QueueTotals pending = new QueueTotals(queue.getQueue()).pending();
        long all = pending.tasks();
        var table = new PageTable<Map.Entry<String, QueueTotals>>("reasons", "Why jobs wait")
                .text("reason", "Reason", Map.Entry::getKey)
                .count("jobs", "Jobs", row -> row.getValue().tasks())
                .link(row -> links.to(JobState.PENDING, link -> link.where("reason", row.getKey())))
                .share("share", "Share", row -> percent(row.getValue().tasks(), all));
        return all == 0
                ? null
                : visit.show(
                        table.fixed().usually("-jobs"),
                        List.copyOf(pending.by(QueueTotals::reason).entrySet()));
    }

    private static PageTable.View nodeStates(PageVisit visit, List<NodeStatus> nodes) {
        Map<String, List<NodeStatus>> byState = new TreeMap<>(nodes.stream().collect(groupingBy(NodeOutages::state)));
        var table = new PageTable<Map.Entry<String, List<NodeStatus>>>("node-states", "Nodes by state")
                .text("state", "State", Map.Entry::getKey)
                .tone(row -> tone(row.getValue().get(0)))
                .count("nodes", "Nodes", row -> row.getValue().size())
                .share("share", "Share", row -> percent(row.getValue().size(), nodes.size()));
        return visit.show(table.fixed().usually("-nodes"), List.copyOf(byState.entrySet()));
    }

    private static String tone(NodeStatus node) {
        return NodeOutages.isOut(node) ? "poor" : node.getActivity().equals("busy") ? "plain" : "unknown";
    }

    private static Function<Partition, @Nullable Number> ofJobs(Function<QueueTotals, @Nullable Number> figure) {
        return row -> row.jobs.map(figure::apply).orElse(null);
    }

    private static Function<Partition, @Nullable Number> ofNodes(Function<NodeTotals, @Nullable Number> figure) {
        return row -> row.nodes.map(figure::apply).orElse(null);
    }

    private static @Nullable Double percent(@Nullable Number part, long whole) {
        return part == null || whole == 0 ? null : 100 * part.doubleValue() / whole;
    }
}
