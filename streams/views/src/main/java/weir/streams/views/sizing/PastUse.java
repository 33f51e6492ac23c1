package weir.streams.views.sizing;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.streams.views.report.Efficiency;

/**
 * What one run asked for and used, kept small because a series can have very many. Null is unknown.
 *
 * @param memoryBytes that it was given on each node
 * @param accountedPeak on each node, by accounting
 * @param summary the jobstats string, which is decoded only when the series is sized
 * @param severalTasks whether it is known to have run several tasks at once
 */
record PastUse(
        Outcome outcome,
        @Nullable String partition,
        long nodes,
        @Nullable Long seconds,
        @Nullable Long limitSeconds,
        @Nullable Long memoryBytes,
        @Nullable Long accountedPeak,
        @Nullable String summary,
        @Nullable Long cores,
        @Nullable Double busyCores,
        boolean severalTasks) {
    /** Below this, a job's start-up outweighs its work. */
    private static final long SHORTEST_JUDGED_SECONDS = 60;

    /** A run records no number of tasks. It had several if its peak exceeds its largest task's by more than rounding. */
    private static final double SEVERAL_TASKS = 1.05;

    enum Outcome {
        COMPLETED,
        OUT_OF_MEMORY,
        TIMED_OUT,
        /** It ended early for another cause, and so shows nothing of what the work needs. */
        OTHER
    }

    static PastUse of(Run run) {
        long nodes = Math.max(1, requireNonNullElse(run.getNodes(), 1L));
        Long seconds = run.getElapsedSeconds();
        Long minutes = run.getTimeLimitMinutes();
        Long held = run.getMemoryBytes();
        Long used = run.getMemoryUsedBytes();
        long largestTask = requireNonNullElse(run.getMaxRssBytes(), 0L);
        Long cpus = run.getCpus();
        Double percent = Efficiency.cpu(run);
        boolean judged = seconds != null && seconds >= SHORTEST_JUDGED_SECONDS;
        // Accounting does not say which node was the fullest, but none held less than the largest task.
        return new PastUse(
                outcome(run),
                run.getPartition() == null ? null : run.getPartition().intern(),
                nodes,
                seconds,
                minutes == null ? null : 60 * minutes,
                held == null ? null : held / nodes,
                used == null ? null : Math.max(used / nodes, largestTask),
                run.getStatsSummary(),
                cpus,
                !judged || percent == null || cpus == null ? null : percent / 100 * cpus,
                nodes > 1 || (used != null && largestTask > 0 && used > SEVERAL_TASKS * largestTask));
    }

    private static Outcome outcome(Run run) {
        FailureCause.Kind kind = FailureCause.of(run).map(FailureCause::kind).orElse(null);
        if (kind == FailureCause.Kind.OUT_OF_MEMORY) {
            return Outcome.OUT_OF_MEMORY;
        }
        if (kind == FailureCause.Kind.TIME_LIMIT) {
            return Outcome.TIMED_OUT;
        }
        boolean whole =
                Runs.state(run) == JobState.COMPLETED && kind != FailureCause.Kind.FAILED_STEP && !run.getSharesUsage();
        return whole ? Outcome.COMPLETED : Outcome.OTHER;
    }

    /** Of the fullest node. As in a report, Prometheus' figure comes before accounting's. */
    @Nullable
    Long peakBytes() {
        return JobSummary.decode(summary).stream()
                .flatMap(sampled -> sampled.nodes().values().stream())
                .map(node -> node.get(Measure.USED_MEMORY))
                .filter(bytes -> bytes != null && bytes > 0)
                .map(Math::round)
                .max(Long::compare)
                .orElse(accountedPeak);
    }
}
