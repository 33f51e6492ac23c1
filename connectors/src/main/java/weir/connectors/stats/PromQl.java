package weir.connectors.stats;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import weir.schemas.slurm.Sluid;
import weir.schemas.stats.Measure;

/**
 * Writes the queries whose answers are jobstats' own.
 *
 * @param step of subqueries; left out, it would be the server's evaluation_interval, and answers would vary by server
 * @param gpuJobIdLabel false for the older GPU exporter, whose series name no job
 */
public record PromQl(Duration step, boolean gpuJobIdLabel) {
    /** Holds "run.measure", each by its index, in the answer to a batch. */
    static final String TERM_LABEL = "weir_term";

    /** Cheap, and yet it needs the server's storage to work. */
    static final String PROBE = "count(cgroup_cpus{jobid=\"0\"})";

    static List<Measure> measures(Span span) {
        return Arrays.stream(Measure.values())
                .filter(measure -> !measure.perGpu() || span.mayHaveGpus())
                .toList();
    }

    /**
     * A term for each run and measure, pinned to that run's end. One range shared by a regex of job ids would take in
     * earlier attempts and samples from after the end.
     */
    String batch(List<Span> spans) {
        var terms = new ArrayList<String>();
        for (int index = 0; index < spans.size(); index++) {
            Span span = spans.get(index);
            for (var measure : measures(span)) {
                terms.add("label_replace(" + term(span, measure, " @ " + span.end()) + ",\"" + TERM_LABEL + "\",\""
                        + index + "." + measure.ordinal() + "\",\"\",\"\")");
            }
        }
        return union(terms);
    }

    /** To be evaluated at the run's end, by a server that need not know the @ modifier. */
    String single(Span span, Measure measure) {
        return term(span, measure, "");
    }

    /** A flat chain would have the server copy its growing result once for each term. */
    private static String union(List<String> terms) {
        if (terms.size() == 1) {
            return terms.get(0);
        }
        int half = terms.size() / 2;
        return "(" + union(terms.subList(0, half)) + " or " + union(terms.subList(half, terms.size())) + ")";
    }

    private String term(Span span, Measure measure, String at) {
        String range = "[" + span.seconds() + "s]" + at;
        String steps = "[" + span.seconds() + "s:" + step.toMillis() + "ms]" + at;
        String cgroup = cgroup(span);
        String gpu = gpu(span);
        String owned = owned(span);
        String rss = "cgroup_memory_rss_bytes" + cgroup;
        return switch (measure) {
            case TOTAL_MEMORY -> "max_over_time(cgroup_memory_total_bytes" + cgroup + range + ")";
            case CPU_SECONDS -> "max_over_time(cgroup_cpu_total_seconds" + cgroup + range + ")";
            case CPUS -> "max_over_time(cgroup_cpus" + cgroup + range + ")";
            // The product drops the metric's name, as the sum does, so that both sides make one series.
            case USED_MEMORY ->
                "max_over_time((" + rss + " + cgroup_memory_shmem_bytes" + cgroup + " or " + rss + " * 1)" + steps
                        + ")";
            case GPU_TOTAL_MEMORY -> "max_over_time((nvidia_gpu_memory_total_bytes" + gpu + owned + ")" + steps + ")";
            case GPU_USED_MEMORY -> "max_over_time((nvidia_gpu_memory_used_bytes" + gpu + owned + ")" + steps + ")";
            // The comparisons drop NaN samples, one of which would make the whole mean NaN.
            case GPU_UTILIZATION ->
                "avg_over_time(((nvidia_gpu_duty_cycle" + gpu + " * 1 < Inf or nvidia_gpu_graphics_util_percent" + gpu
                        + " * 100 < Inf)" + owned + ")" + steps + ")";
        };
    }

    String gpu(Span span) {
        return "{" + cluster(span) + (gpuJobIdLabel ? ",jobid=\"" + span.run().getJobId() + "\"}" : "}");
    }

    /** Follows an expression over GPU series, and keeps the moments at which the run held the GPU. */
    String owned(Span span) {
        return gpuJobIdLabel
                ? ""
                : " and nvidia_gpu_jobId" + gpu(span) + " == " + span.run().getJobId();
    }

    /** From Slurm 26.05 a job's cgroup is named by its SLUID, and so is its jobid label. */
    static String cgroup(Span span) {
        String sluid = span.run().getSluid();
        String id = sluid != null && Sluid.parse(sluid).isPresent()
                ? "=~\"" + span.run().getJobId() + "|" + sluid + "\""
                : "=\"" + span.run().getJobId() + "\"";
        return "{" + cluster(span) + ",jobid" + id + ",step=\"\",task=\"\"}";
    }

    private static String cluster(Span span) {
        String name = span.run().getCluster();
        return "cluster=\"" + name.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + "\"";
    }
}
