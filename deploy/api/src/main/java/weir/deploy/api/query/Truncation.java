package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;

import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.avro.Suspension;
import weir.streams.views.index.TimeRange;

/** sacct's -T, which moves times that lie outside the window to its edges. */
record Truncation(long from, long until) {
    static Truncation to(TimeRange window, long now) {
        return new Truncation(window.start(), Math.min(window.end(), now));
    }

    /** A copy. A run that had not started gets its end for a start. */
    Run of(Run whole) {
        boolean neverStarted = new Row(whole, null, until).neverStarted();
        if ((whole.getStartTime() == null && !neverStarted) || (whole.getEndTime() == null && Runs.ended(whole))) {
            return whole;
        }
        Run run = Runs.copy(whole);
        long end = Math.min(until, requireNonNullElse(whole.getEndTime(), until));
        long start = whole.getStartTime() == null ? end : Math.max(from, whole.getStartTime());
        long suspended = whole.getSuspensions() == null ? Math.min(whole.getSuspendedSeconds(), end - start) : 0;
        for (Suspension span : Runs.suspensions(whole)) {
            // Slurm counts a suspension that has not ended as run time.
            long resumed = Math.min(end, requireNonNullElse(span.getEndTime(), 0L));
            suspended += Math.max(0, resumed - Math.max(start, span.getStartTime()));
        }
        run.setStartTime(start);
        run.setEndTime(end);
        run.setSuspensions(null);
        run.setSuspendedSeconds(Math.max(0, suspended));
        run.setElapsedSeconds(Math.max(0, end - start - run.getSuspendedSeconds()));
        if (neverStarted) {
            run.setNodeList(Row.NO_NODES);
        }
        return run;
    }

    /** Changes the step. Like sacct, it leaves steps alone where the window has no start. */
    void apply(Step step) {
        if (from > 0 && step.getStartTime() != null) {
            step.setStartTime(Math.max(from, step.getStartTime()));
            step.setEndTime(Math.min(until, requireNonNullElse(step.getEndTime(), until)));
        }
    }
}
