package weir.schemas.stats;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.slurm.HostList;

/**
 * What the exporters saw of one run, as Princeton's jobstats stores it, with jobstats' percentages.
 *
 * @param seconds end minus start, suspensions included
 * @param gpus the number allocated to the whole job; summaries of older jobstats releases lack it
 */
public record JobSummary(long seconds, @Nullable Long gpus, SortedMap<String, NodeSummary> nodes) {
    public static final String PREFIX = "JS1:";
    /** The run was shorter than two sampling periods. */
    public static final String SHORT = PREFIX + "Short";
    /** Prometheus answered, and had no samples of the run. */
    public static final String NONE = PREFIX + "None";

    private static final String PARTIAL_PREFIX = "WS1:";

    public JobSummary {
        nodes = Collections.unmodifiableSortedMap(new TreeMap<>(nodes));
    }

    /** Empty for Short, None, and foreign or damaged text. */
    public static Optional<JobSummary> decode(@Nullable String js1) {
        return js1 == null ? Optional.empty() : Js1.decode(PREFIX, js1);
    }

    /** All that the exporters saw on the run's own nodes, whether or not that makes a jobstats string. */
    public static Optional<JobSummary> of(Run run) {
        String partial = run.getPartialSummary();
        return (partial == null ? decode(run.getStatsSummary()) : Js1.decode(PARTIAL_PREFIX, partial))
                .map(summary -> summary.onNodes(run.getNodeList()));
    }

    /** The comment is in jobstats' format, even if damaged, and so may be replaced. */
    public static boolean isOurs(@Nullable String comment) {
        return comment != null && comment.startsWith(PREFIX);
    }

    /** The comment is Short, None or a summary that can be read, so nothing needs to be fetched. */
    public static boolean isSound(@Nullable String comment) {
        return SHORT.equals(comment) || NONE.equals(comment) || decode(comment).isPresent();
    }

    public String encode() {
        return nodes.isEmpty() ? NONE : Js1.encode(PREFIX, this);
    }

    /** Under a prefix that jobstats' readers pass over, since they take what a summary lacks for an error or for zero. */
    public String encodePartial() {
        return Js1.encode(PARTIAL_PREFIX, this);
    }

    /**
     * Without the nodes that an earlier attempt of the job left in it. A site whose exporters go by other names than
     * Slurm's keeps every node.
     */
    public JobSummary onNodes(@Nullable String nodeList) {
        if (nodeList == null || nodes.size() < 2) {
            return this;
        }
        var allocated = new HashSet<String>();
        try {
            HostList.expand(nodeList).forEach(host -> allocated.add(shortName(host)));
        } catch (IllegalArgumentException unreadable) {
            return this;
        }
        var kept = new TreeMap<>(nodes);
        kept.keySet().removeIf(node -> !allocated.contains(shortName(node)));
        return kept.isEmpty() ? this : new JobSummary(seconds, gpus, kept);
    }

    /** A host's name without its domain. */
    public static String shortName(String host) {
        int dot = host.indexOf('.');
        return (dot < 0 ? host : host.substring(0, dot)).toLowerCase(Locale.ROOT);
    }

    /** To one place. Null if a node lacks a measure or the result is impossible, as for the other percentages. */
    public @Nullable Double cpuPercent() {
        Double cpus = total(Measure.CPUS);
        return percent(total(Measure.CPU_SECONDS), cpus == null ? null : cpus * seconds, 1);
    }

    /** A whole number. */
    public @Nullable Double memoryPercent() {
        return percent(total(Measure.USED_MEMORY), total(Measure.TOTAL_MEMORY), 0);
    }

    /** Whether no node has any figure of CPUs or memory, as where dcgm-exporter is the only exporter. */
    public boolean hasOnlyGpus() {
        return nodes.values().stream().allMatch(node -> node.values().isEmpty())
                && nodes.values().stream().anyMatch(node -> !node.gpus().isEmpty());
    }

    /** The mean over the GPUs that reported their utilisation. */
    public @Nullable Double gpuPercent() {
        var percents = new DoubleSummaryStatistics();
        for (var node : nodes.values()) {
            for (String gpu : node.gpus().keySet()) {
                Double percent = node.get(gpu, Measure.GPU_UTILIZATION);
                if (percent != null) {
                    percents.accept(percent);
                }
            }
        }
        return percents.getCount() == 0 ? null : percents.getAverage();
    }

    /** A whole number. */
    public @Nullable Double gpuMemoryPercent() {
        return percent(gpuMemory(Measure.GPU_USED_MEMORY), gpuMemory(Measure.GPU_TOTAL_MEMORY), 0);
    }

    /** The sum over nodes, or null if one of them lacks the measure. */
    public @Nullable Double total(Measure measure) {
        double total = 0;
        for (var node : nodes.values()) {
            Double value = node.get(measure);
            if (value == null) {
                return null;
            }
            total += value;
        }
        return nodes.isEmpty() ? null : total;
    }

    /** The sum of used or total memory over the GPUs that reported both. */
    public @Nullable Double gpuMemory(Measure measure) {
        BigDecimal sum = null;
        for (var node : nodes.values()) {
            for (var gpu : node.gpus().values()) {
                if (gpu.containsKey(Measure.GPU_USED_MEMORY) && gpu.containsKey(Measure.GPU_TOTAL_MEMORY)) {
                    BigDecimal bytes = requireNonNull(gpu.get(measure));
                    sum = sum == null ? bytes : sum.add(bytes);
                }
            }
        }
        return sum == null ? null : sum.doubleValue();
    }

    /** Null where either side is unknown, or the share is above 100%. */
    public static @Nullable Double percent(@Nullable Double part, @Nullable Double whole, int places) {
        if (part == null || whole == null || whole <= 0 || part < 0 || !Double.isFinite(100 * part / whole)) {
            return null;
        }
        double exact = 100 * part / whole;
        double scale = Math.pow(10, places);
        double nearest = Math.rint(exact * scale);
        // Only close to a half does the rounding depend on the binary value's last digits.
        double percent = Math.abs(exact * scale - nearest) < 0.499
                ? nearest / scale
                : round(exact, places).doubleValue();
        return percent > 100 ? null : percent;
    }

    /** Half to even on the binary value, as Python rounds. */
    public static BigDecimal round(double value, int places) {
        return new BigDecimal(value).setScale(places, RoundingMode.HALF_EVEN);
    }
}
