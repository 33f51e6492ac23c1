package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.waste.RunCurves;

/** A running job at one moment, with the curves of its GPUs. Times are epoch seconds. */
record WatchedRun(Run run, RunCurves curves, long step, long now) {
    /** The share of the time that needs samples. A job's first samples come late, and a scrape can fail. */
    private static final double LEAST_COVERAGE = 0.9;

    long start() {
        return requireNonNullElse(run.getStartTime(), now);
    }

    /** Since when it has run without a suspension; the present if it is suspended. */
    long unsuspendedSince() {
        long since = start();
        for (var suspension : Runs.suspensions(run)) {
            if (suspension.getStartTime() <= now) {
                since = Math.max(since, Math.min(now, requireNonNullElse(suspension.getEndTime(), now)));
            }
        }
        return since;
    }

    /** The step that has just ended. */
    @Nullable
    GpuWindow latest() {
        return stepUntil(now);
    }

    /** The last so many seconds, rounded up to whole steps where the run is old enough. */
    @Nullable
    GpuWindow last(long seconds) {
        return since(now - inWholeSteps(seconds, step));
    }

    /** The same, only if no step is unknown. */
    @Nullable
    GpuWindow allOfLast(long seconds) {
        return GpuWindow.of(curves, now - inWholeSteps(seconds, step), now, 1);
    }

    @Nullable
    GpuWindow since(long from) {
        return GpuWindow.of(curves, Math.max(from, start()), now, LEAST_COVERAGE);
    }

    /** Whether the rule finds it busy in any one step that ended after this time. */
    boolean wasBusy(IdleRule rule, long after) {
        for (long end = now; end > after; end -= step) {
            if (rule.findsBusy(stepUntil(end))) {
                return true;
            }
        }
        return false;
    }

    static long inWholeSteps(long seconds, long step) {
        return (seconds + step - 1) / step * step;
    }

    private @Nullable GpuWindow stepUntil(long end) {
        return GpuWindow.of(curves, Math.max(end - step, start()), end, LEAST_COVERAGE);
    }
}
