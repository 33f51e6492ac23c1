package weir.deploy.standins.sacct;

import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.deploy.api.query.Row;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;

/**
 * Turns a run back into Slurm's own row. A run is what all sources say together, with Slurm's mistakes corrected, while
 * sacct prints the row: later than a hook, and mistakes included.
 *
 * @param storesComments whether slurmctld gives slurmdbd the comment of a job that ends
 */
record AccountedRun(Release release, boolean storesComments) implements UnaryOperator<Run> {
    /** Whether accounting has given the row at all. */
    static boolean isKnown(Run run) {
        return run.getAccountedState() != null;
    }

    /** Whether no other source knows of a later state than the row has. */
    static boolean isCurrent(Run run) {
        return run.getState().equals(run.getAccountedState());
    }

    /** A copy, unless the row is unknown. */
    @Override
    public Run apply(Run merged) {
        String state = merged.getAccountedState();
        if (state == null) {
            return merged;
        }
        Run run = Runs.copy(merged);
        run.setState(state);
        run.setSlurmVersion(release.toString());
        run.setReason(merged.getAccountedReason());
        run.setJobName(withBackticks(run.getJobName()));
        run.setWorkDir(withBackticks(run.getWorkDir()));
        run.setConstraints(withBackticks(run.getConstraints()));
        setTasks(run);
        if (!Runs.ended(run)) {
            forgetTheEnd(run);
        }
        // With the relay, any other comment is squeue's or a hook's.
        if ((merged.getRelayed() || !isCurrent(merged)) && !(storesComments && Runs.ended(run))) {
            run.setComment(null);
        }
        setStart(run);
        if (run.getAccountedElapsedSeconds() != null && run.getStartTime() != null) {
            // As if it had been suspended only once, which gives the same totals.
            run.setSuspensions(run.getStartTime() + run.getAccountedElapsedSeconds() + "-");
            run.setSuspendedSeconds(0);
        }
        return run;
    }

    private static void setTasks(Run run) {
        String tasks = run.getAccountedArrayTasks();
        if (tasks != null) {
            run.setArrayTasks(tasks);
            run.setArrayTaskId(null);
            run.setDisplayId(run.getArrayJobId() + "_[" + tasks + "]");
        }
    }

    private static void forgetTheEnd(Run run) {
        run.setComplete(false);
        run.setEndTime(null);
        run.setElapsedSeconds(null);
        run.setExitCode(null);
        run.setExitSignal(null);
        run.setDerivedExitCode(null);
        run.setCancelledBy(null);
        run.setFailedNode(null);
    }

    private static void setStart(Run run) {
        if (Runs.state(run) == JobState.PENDING || run.getNodeList() == null) {
            run.setNodeList(Row.NO_NODES);
            run.setAllocTres(null);
            run.setNodes(positive(run.getAccountedNodes()));
        }
        Long start = positive(run.getAccountedStartTime());
        Long end = run.getEndTime();
        if (!Objects.equals(start, run.getStartTime())) {
            run.setStartTime(start == null || end == null ? start : Long.valueOf(Math.min(start, end)));
            if (end != null) {
                run.setElapsedSeconds(start == null ? 0 : Math.max(0, end - start - run.getSuspendedSeconds()));
            }
        }
    }

    private static @Nullable Long positive(@Nullable Long value) {
        return value == null || value == 0 ? null : value;
    }

    private static @Nullable String withBackticks(@Nullable String text) {
        return text == null ? null : text.replace('"', '`');
    }
}
