package weir.streams.views.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import weir.schemas.avro.QueueGroup;

/** Some groups of a queue sample, with the sums that InfluxDB, Prometheus and the page all show. */
public record QueueTotals(List<QueueGroup> groups) {

    public QueueTotals running() {
        return inState("RUNNING");
    }

    public QueueTotals pending() {
        return inState("PENDING");
    }

    public QueueTotals inState(String state) {
        return new QueueTotals(
                groups.stream().filter(group -> group.getState().equals(state)).toList());
    }

    /** A waiting job that names several partitions counts in each. Each of {@code known} is present, if empty. */
    public SortedMap<String, QueueTotals> byPartition(List<String> known) {
        var totals = new TreeMap<String, QueueTotals>();
        known.forEach(name -> at(totals, name));
        for (var group : groups) {
            Samples.partitions(group.getPartition())
                    .forEach(name -> at(totals, name).add(group));
        }
        return totals;
    }

    public SortedMap<String, QueueTotals> by(Function<QueueGroup, String> name) {
        var totals = new TreeMap<String, QueueTotals>();
        groups.forEach(group -> at(totals, name.apply(group)).add(group));
        return totals;
    }

    public static String reason(QueueGroup group) {
        return group.getReason() == null ? "None" : group.getReason();
    }

    public long jobs() {
        return sum(QueueGroup::getJobs);
    }

    public long tasks() {
        return sum(QueueGroup::getTasks);
    }

    public long cpus() {
        return sum(QueueGroup::getCpus);
    }

    public long memoryMib() {
        return sum(QueueGroup::getMemoryMib);
    }

    public long gpus() {
        return sum(QueueGroup::getGpus);
    }

    /** Samples from release 0.1.0 have only the lines' figures. */
    public long taskCpus() {
        return sum(group -> Math.max(group.getTaskCpus(), group.getCpus()));
    }

    public long taskMemoryMib() {
        return sum(group -> Math.max(group.getTaskMemoryMib(), group.getMemoryMib()));
    }

    public long taskGpus() {
        return sum(group -> Math.max(group.getTaskGpus(), group.getGpus()));
    }

    /** Jobs without any memory are those of a site that does not allocate it. */
    public boolean memoryIsKnown() {
        return groups.isEmpty() || memoryMib() > 0;
    }

    /** The waits below mean something only if this is not 0. */
    public long eligibleJobs() {
        return sum(QueueGroup::getEligibleJobs);
    }

    public double meanWaitSeconds() {
        return (double) sum(QueueGroup::getTotalWaitSeconds) / eligibleJobs();
    }

    public long maxWaitSeconds() {
        return groups.stream().mapToLong(QueueGroup::getMaxWaitSeconds).max().orElse(0);
    }

    private long sum(ToLongFunction<QueueGroup> figure) {
        return groups.stream().mapToLong(figure).sum();
    }

    private static List<QueueGroup> at(Map<String, QueueTotals> totals, String name) {
        return totals.computeIfAbsent(name, absent -> new QueueTotals(new ArrayList<>())).groups;
    }
}
