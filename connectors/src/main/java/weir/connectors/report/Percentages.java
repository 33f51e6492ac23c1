package weir.connectors.report;

import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.stats.JobSummary;

/** The five figures of jobstats' own report. Null where it shows none. */
public record Percentages(
        @Nullable Double cpu,
        @Nullable Double memory,
        @Nullable Double gpu,
        @Nullable Double gpuMemory,
        @Nullable Double time) {

    public static Percentages of(Run run, JobSummary summary) {
        return new Percentages(
                summary.cpuPercent(),
                summary.memoryPercent(),
                summary.gpuPercent(),
                summary.gpuMemoryPercent(),
                time(run, summary.seconds()));
    }

    /** Only a job that completed shows how much time it needed. */
    static @Nullable Double time(Run run, long seconds) {
        Long minutes = run.getTimeLimitMinutes();
        if (minutes == null || minutes <= 0 || Runs.state(run) != JobState.COMPLETED) {
            return null;
        }
        return Math.min(100, Math.rint(100.0 * seconds / (60 * minutes)));
    }
}
