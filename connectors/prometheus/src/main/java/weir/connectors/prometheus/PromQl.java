package weir.connectors.prometheus;

import java.time.Duration;
import java.util.ArrayList;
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
    /** Holds "run.measure.term", each by its index, in the answer to a batch. */
    static final String TERM_LABEL = "weir_term";

    /** Cheap, and yet it needs the server's storage to work. */
    static final String PROBE = "count(cgroup_cpus{jobid=\"0\"})";

    /** A query for one measure of one run. Where a measure has several, the largest answer counts. */
    record Term(Measure measure, String text) {}

    /**
     * The terms of all runs, each pinned to its run's end. One range shared by a regex of job ids would take in earlier
     * attempts and samples from after the end.
     */
    String batch(List<RunInterval> spans) {
        var labelled = new ArrayList<String>();
        for (int run = 0; run < spans.size(); run++) {
            for (Term term : terms(spans.get(run), " @ " + spans.get(run).end())) {
                String label = run + "." + term.measure().ordinal() + "." + labelled.size();
                labelled.add("label_replace(" + term.text() + ",\"" + TERM_LABEL + "\",\"" + label + "\",\"\",\"\")");
            }
        }
        return union(labelled);
    }

    /** To be evaluated one by one at the run's end, by a server that need not know the @ modifier. */
    List<Term> plain(RunInterval span) {
        return terms(span, "");
    }

    /** A flat chain would have the server copy its growing result once for each term. */
    private static String union(List<String> terms) {
        if (terms.size() == 1) {
            return terms.get(0);
        }
        int half = terms.size() / 2;
        return "(" + union(terms.subList(0, half)) + " or " + union(terms.subList(half, terms.size())) + ")";
    }

    private List<Term> terms(RunInterval span, String at) {
        String range = "[" + span.seconds() + "s]" + at;
        String steps = "[" + span.seconds() + "s:" + step.toMillis() + "ms]" + at;
        String cgroup = cgroup(span);
        String rss = "cgroup_memory_rss_bytes" + cgroup;
        var terms = new ArrayList<>(List.of(
                peak(Measure.TOTAL_MEMORY, "cgroup_memory_total_bytes" + cgroup + range),
                // The peak of "rss + shmem, or else rss" is the larger of these two, which cost the server a third
                // less.
                peak(Measure.USED_MEMORY, rss + steps),
                peak(Measure.USED_MEMORY, "(" + rss + " + cgroup_memory_shmem_bytes" + cgroup + ")" + steps),
                peak(Measure.CPU_SECONDS, "cgroup_cpu_total_seconds" + cgroup + range),
                peak(Measure.CPUS, "cgroup_cpus" + cgroup + range)));
        if (span.mayHaveGpus()) {
            String gpu = gpu(span);
            String whileOwned = owned(span) + ")" + steps;
            terms.add(peak(Measure.GPU_TOTAL_MEMORY, "(nvidia_gpu_memory_total_bytes" + gpu + whileOwned));
            terms.add(peak(Measure.GPU_USED_MEMORY, "(nvidia_gpu_memory_used_bytes" + gpu + whileOwned));
            // The products drop the metrics' names, so that both make one series. The comparison drops NaN samples,
            // one of which would make the whole mean NaN.
            terms.add(new Term(
                    Measure.GPU_UTILIZATION,
                    "avg_over_time(((nvidia_gpu_duty_cycle" + gpu + " * 1 or nvidia_gpu_graphics_util_percent" + gpu
                            + " * 100) < Inf" + whileOwned + ")"));
        }
        return terms;
    }

    private static Term peak(Measure measure, String samples) {
        return new Term(measure, "max_over_time(" + samples + ")");
    }

    String gpu(RunInterval span) {
        return "{" + cluster(span) + (gpuJobIdLabel ? ",jobid=\"" + span.run().getJobId() + "\"}" : "}");
    }

    /** Follows an expression over GPU series, and keeps the moments at which the run held the GPU. */
    String owned(RunInterval span) {
        return gpuJobIdLabel
                ? ""
                : " and nvidia_gpu_jobId" + gpu(span) + " == " + span.run().getJobId();
    }

    /** From Slurm 26.05 a job's cgroup is named by its SLUID, and so is its jobid label. */
    static String cgroup(RunInterval span) {
        String sluid = span.run().getSluid();
        String id = sluid != null && Sluid.parse(sluid).isPresent()
                ? "=~\"" + span.run().getJobId() + "|" + sluid + "\""
                : "=\"" + span.run().getJobId() + "\"";
        return "{" + cluster(span) + ",jobid" + id + ",step=\"\",task=\"\"}";
    }

    private static String cluster(RunInterval span) {
        String name = span.run().getCluster();
        return "cluster=\"" + name.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + "\"";
    }
}
