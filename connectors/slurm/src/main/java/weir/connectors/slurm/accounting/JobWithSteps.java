package weir.connectors.slurm.accounting;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.slurm.JobState;

/** A row of Slurm's job table with its steps, and the job that it is a run of. */
public record JobWithSteps(String cluster, long jobId, AccountingRow row) {
    private static final List<String> MADE_UP = List.of(
            "job_name",
            "user_name",
            "uid",
            "group_name",
            "gid",
            "account",
            "partition",
            "work_dir",
            "priority",
            "accounted_start_time");

    /** What accounting said when it was asked at that time. */
    public List<Event> events(Instant asked, boolean imported) {
        return Events.ofRow(cluster, jobId, Events.stamp(asked), imported, row);
    }

    /** A file does not say when it was written, so the latest time in the row stands in. */
    public List<Event> eventsOfFile() {
        return events(Instant.ofEpochSecond(latestTime()), true);
    }

    /** When a short job's end overtakes its record, slurmdbd makes up a row, and marks its start as received all the same. */
    boolean isPlaceholder() {
        String partition = row.getPartition();
        return "allocation".equals(row.getJobName()) && (partition == null || partition.isEmpty());
    }

    /** A placeholder belongs to root and has no name, which must not outrank what a hook said. */
    void forgetWhatIsMadeUp() {
        if (isPlaceholder()) {
            for (String field : MADE_UP) {
                row.put(field, null);
            }
        }
    }

    public boolean ended() {
        String state = row.getState();
        return state == null
                ? orZero(row.getEndTime()) > 0
                : JobState.valueOf(state).ended();
    }

    /** Leaves out the eligible time, which can lie in the future. */
    public long latestTime() {
        long start = orZero(row.getStartTime());
        long latest = Math.max(Math.max(orZero(row.getSubmitTime()), start), orZero(row.getEndTime()));
        if (start > 0 && !ended()) {
            latest = Math.max(latest, start + orZero(row.getElapsedSeconds()) + orZero(row.getSuspendedSeconds()));
        }
        for (var step : row.getSteps()) {
            latest = Math.max(latest, Math.max(orZero(step.getStartTime()), orZero(step.getEndTime())));
        }
        return latest;
    }

    static long orZero(@Nullable Long value) {
        return Objects.requireNonNullElse(value, 0L);
    }
}
