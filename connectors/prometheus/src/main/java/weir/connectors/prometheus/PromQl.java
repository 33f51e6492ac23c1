package weir.connectors.prometheus;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import weir.connectors.prometheus.Term.Quantity;
import weir.schemas.slurm.Sluid;

/**
 * Writes the queries whose answers are jobstats' own.
 *
 * @param step of subqueries; left out, it would be the server's evaluation_interval, and answers would vary by server
 * @param gpuJobIdLabel false for the older GPU exporter, whose series name no job
 */
public record PromQl(Duration step, boolean gpuJobIdLabel) {

    /** Cheap, and yet it needs the server's storage to work. */
    static final String PROBE = "count(cgroup_cpus{jobid=\"0\"})";

    /** Each run has terms of its own. One range shared by a regex of job ids would take in earlier attempts and samples from after the end. */
    List<Term> terms(ExporterKind exporter, Lookback time) {
        return switch (exporter) {
            case JOBSTATS -> jobstats(time);
            case DCGM -> DcgmTerms.ofJob(time);
            case CEEMS -> CeemsTerms.ofJob(time);
        };
    }

    private List<Term> jobstats(Lookback time) {
        RunInterval span = time.span();
        String range = time.samples();
        String steps = time.steps();
        String cgroup = cgroup(span);
        String rss = "cgroup_memory_rss_bytes" + cgroup;
        var terms = new ArrayList<>(List.of(
                peak(Quantity.TOTAL_MEMORY, "cgroup_memory_total_bytes" + cgroup + range),
                // The peak of "rss + shmem, or else rss" is the larger of these two, which cost the server a third
                // less.
                peak(Quantity.USED_MEMORY, rss + steps),
                peak(Quantity.USED_MEMORY, "(" + rss + " + cgroup_memory_shmem_bytes" + cgroup + ")" + steps),
                peak(Quantity.CPU_SECONDS, "cgroup_cpu_total_seconds" + cgroup + range),
                peak(Quantity.CPUS, "cgroup_cpus" + cgroup + range)));
        if (span.mayHaveGpus()) {
            String gpu = gpu(span);
            // The attempt before may have had the same GPU, and so the same series.
            boolean requeued = requireNonNullElse(span.run().getRestartCount(), 0L) > 0;
            UnaryOperator<String> own = metric -> requeued ? time.sinceStart(metric + gpu) : metric + gpu;
            String whileOwned = owned(span) + ")" + steps;
            terms.add(peak(Quantity.GPU_TOTAL_MEMORY, "(nvidia_gpu_memory_total_bytes" + gpu + whileOwned));
            terms.add(peak(Quantity.GPU_USED_MEMORY, "(" + own.apply("nvidia_gpu_memory_used_bytes") + whileOwned));
            // The products drop the metrics' names, so that both make one series. The comparison drops NaN samples,
            // one of which would make the whole mean NaN.
            terms.add(new Term(
                    ExporterKind.JOBSTATS,
                    Quantity.GPU_UTILIZATION,
                    "avg_over_time(((" + own.apply("nvidia_gpu_duty_cycle") + " * 1 or "
                            + own.apply("nvidia_gpu_graphics_util_percent") + " * 100) < Inf" + whileOwned + ")"));
            if (gpuJobIdLabel) {
                terms.add(peak(Quantity.EARLIER, "nvidia_gpu_memory_total_bytes" + gpu + time.before()));
            }
        }
        return terms;
    }

    private static Term peak(Quantity quantity, String samples) {
        return new Term(ExporterKind.JOBSTATS, quantity, "max_over_time(" + samples + ")");
    }

    String gpu(RunInterval span) {
        return "{" + Selector.cluster(span.run().getCluster())
                + (gpuJobIdLabel ? ",jobid=\"" + span.run().getJobId() + "\"}" : "}");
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
        return "{" + Selector.cluster(span.run().getCluster()) + ",jobid" + id + ",step=\"\",task=\"\"}";
    }
}
