package weir.streams.views.index;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;

/**
 * The times by which a run is found, with the gaps that a partial source leaves filled by the nearest known time.
 *
 * @param since the earliest of the run's times, which is nearly always its submission
 * @param eligible {@link #NEVER} for a run that was held, or waited for a dependency, all its life
 * @param start {@link #NEVER} if it has not started
 * @param end {@link #NEVER} if it has not ended
 */
record RunTimes(long since, long eligible, long start, long end) {
    static final long NEVER = Long.MAX_VALUE;

    static RunTimes of(Run run) {
        long start = orNever(run.getStartTime());
        long eligible = orNever(run.getEligibleTime());
        long end = orNever(run.getEndTime());
        long since = Math.max(0, Math.min(Runs.since(run), Math.min(start, end)));
        // Only Slurm's own row says "not eligible" by having no such time. Other sources just do not mention it.
        if (eligible == NEVER && (start != NEVER || run.getDbIndex() == null)) {
            eligible = since;
        }
        if (end == NEVER && Runs.ended(run)) {
            end = (start == NEVER ? since : start) + Objects.requireNonNullElse(run.getElapsedSeconds(), 0L);
        }
        return new RunTimes(since, eligible, start, end);
    }

    /** What sacct means by a state within a window: was in it at some moment or, for an outcome, reached it then. */
    boolean wasIn(JobState state, Run run, TimeRange window) {
        JobState current = Runs.state(run);
        return switch (state) {
            case PENDING ->
                eligible < window.end()
                        && (start == NEVER && end == NEVER ? current == state : window.start() < Math.min(start, end));
            case RUNNING -> start < window.end() && (end == NEVER ? current == state : window.start() < end);
            case SUSPENDED -> wasSuspended(run, window);
            default -> current == state && end >= window.start() && end <= window.end();
        };
    }

    private boolean wasSuspended(Run run, TimeRange window) {
        if (run.getSuspensions() == null) {
            // sacct's output gives the state of a suspended run, but not since when.
            return Runs.state(run) == JobState.SUSPENDED && since <= window.end();
        }
        return Runs.suspensions(run).stream()
                .anyMatch(span -> Objects.requireNonNullElse(span.getStartTime(), since) <= window.end()
                        && Objects.requireNonNullElse(span.getEndTime(), end) >= window.start());
    }

    private static long orNever(@Nullable Long time) {
        return time == null ? NEVER : time;
    }
}
