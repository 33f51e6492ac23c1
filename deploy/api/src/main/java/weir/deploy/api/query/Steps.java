package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;

import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** What a step inherits from its run. */
final class Steps {
    private Steps() {}

    /** Fills in, as sacct does, what Slurm never reports of a step by itself. It changes the step it is given. */
    static void complete(Step step, Run run, long now) {
        if (step.getEndTime() == null) {
            if (Runs.ended(run)) {
                step.setEndTime(run.getEndTime());
                step.setState(run.getState());
            } else if (step.getState() == null
                    || step.getState().equals("RUNNING")
                    || step.getState().equals("SUSPENDED")) {
                step.setState(run.getState().equals("SUSPENDED") ? "SUSPENDED" : "RUNNING");
            }
            step.setExitCode(requireNonNullElse(step.getExitCode(), 0L));
        }
        if (step.getSuspendedSeconds() == null || (step.getEndTime() == null && run.getSuspensions() != null)) {
            long start = requireNonNullElse(step.getStartTime(), now);
            long end = requireNonNullElse(step.getEndTime(), now);
            step.setSuspendedSeconds(Runs.suspensions(run).stream()
                    .mapToLong(span -> Math.min(end, requireNonNullElse(span.getEndTime(), end))
                            - Math.max(start, requireNonNullElse(span.getStartTime(), start)))
                    .filter(overlap -> overlap > 0)
                    .sum());
        }
    }
}
