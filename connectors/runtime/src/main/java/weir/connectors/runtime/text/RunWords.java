package weir.connectors.runtime.text;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;

/** A run's fields as mail, reports and the page put them. Null means that there is nothing to say. */
public final class RunWords {
    private RunWords() {}

    public static @Nullable String timeLimit(Run run) {
        if (run.getTimeLimitMinutes() != null) {
            return SlurmTime.formatDuration(60 * run.getTimeLimitMinutes());
        }
        if (SlurmTime.PARTITION_LIMIT.equals(run.getTimeLimitText())) {
            return "the partition's limit";
        }
        return SlurmTime.UNLIMITED.equals(run.getTimeLimitText()) ? "unlimited" : null;
    }

    /** Slurm records 0:0 for a job that it stopped, which beside TIMEOUT would read as a success. */
    public static @Nullable String exitCode(Run run, @Nullable String state) {
        Long code = run.getExitCode();
        long signal = requireNonNullElse(run.getExitSignal(), 0L);
        if (code == null
                || (code == 0 && signal == 0 && !JobState.COMPLETED.name().equals(state))) {
            return null;
        }
        return code + (signal == 0 ? "" : ":" + signal + " (code:signal)");
    }
}
