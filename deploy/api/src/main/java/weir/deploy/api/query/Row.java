package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobFlags;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Tres;

/** One line of the table, a run or one of its steps, and what sacct would show on it. Null is a blank. */
public record Row(Run run, @Nullable Step step, long now) {
    /** As the node list, it marks a run that has a start, as with -T, and yet never ran. */
    public static final String NO_NODES = "None assigned";

    private static final long SHELL_SIGNAL_BASE = 128;

    <T> @Nullable T either(Function<Run, @Nullable T> ofRun, Function<Step, @Nullable T> ofStep) {
        return step == null ? ofRun.apply(run) : ofStep.apply(step);
    }

    String id(String ofRun) {
        return step == null ? ofRun : ofRun + "." + step.getStepId();
    }

    @Nullable
    String state() {
        String state = either(Run::getState, Step::getState);
        Long by = either(Run::getCancelledBy, Step::getCancelledBy);
        return by != null && "CANCELLED".equals(state) ? state + " by " + by : state;
    }

    @Nullable
    String exitCode() {
        Long code = either(Run::getExitCode, Step::getExitCode);
        Long signal = either(Run::getExitSignal, Step::getExitSignal);
        if (code == null && signal == null && mayHaveFailed()) {
            return null;
        }
        long shown = requireNonNullElse(code, 0L);
        return (shown >= SHELL_SIGNAL_BASE && isBefore("25.11") ? shown - SHELL_SIGNAL_BASE : shown) + ":"
                + requireNonNullElse(signal, 0L);
    }

    private boolean mayHaveFailed() {
        if (step != null) {
            return !"RESIZING".equals(step.getState());
        }
        JobState state = Runs.state(run);
        return state == JobState.FAILED || state == JobState.COMPLETING || state == JobState.OUT_OF_MEMORY;
    }

    /** Slurm has no row that began without a start time; another source may just not have said. */
    public boolean neverStarted() {
        return step == null
                && (NO_NODES.equals(run.getNodeList())
                        || (run.getStartTime() == null && run.getNodeList() == null && !ranForSure()));
    }

    boolean hasNoStart() {
        return neverStarted() && run.getStartTime() == null;
    }

    @Nullable
    String flags() {
        String flags = either(Run::getFlags, any -> null);
        return flags != null && isBefore("23.11") ? JobFlags.before2311(flags) : flags;
    }

    private boolean ranForSure() {
        return switch (Runs.state(run)) {
            case PENDING, CANCELLED, DEADLINE, REVOKED, FAILED, REQUEUED, BOOT_FAIL -> false;
            default -> true;
        };
    }

    @Nullable
    Long elapsed() {
        if (step == null) {
            return hasNoStart() ? Long.valueOf(0) : Runs.elapsedSeconds(run, now);
        }
        Long start = step.getStartTime();
        if (start == null || (step.getEndTime() == null && Runs.ended(run))) {
            return null;
        }
        return Math.max(0, requireNonNullElse(step.getEndTime(), now) - start - suspended());
    }

    long suspended() {
        return step == null ? Runs.suspendedSeconds(run, now) : requireNonNullElse(step.getSuspendedSeconds(), 0L);
    }

    /** The wait between becoming eligible and starting, or being cancelled. */
    @Nullable
    Long planned() {
        Long eligible = run.getEligibleTime();
        if (step != null || eligible == null) {
            return neverStarted() ? Long.valueOf(0) : null;
        }
        return Math.max(
                0, requireNonNullElse(run.getStartTime(), requireNonNullElse(run.getEndTime(), now)) - eligible);
    }

    @Nullable
    Long cpus() {
        if (neverStarted()) {
            return isBefore("23.02") ? requestedTres().cpus() : Long.valueOf(0);
        }
        Long ofStep = step == null ? null : Tres.parse(step.getAllocTres()).cpus();
        return ofStep != null ? ofStep : run.getCpus();
    }

    @Nullable
    Long requestedCpus() {
        return step == null ? run.getReqCpus() : cpus();
    }

    @Nullable
    Long allocatedNodes() {
        return neverStarted() && run.getNodes() == null ? Long.valueOf(0) : either(Run::getNodes, Step::getNodes);
    }

    @Nullable
    Long nodes() {
        return neverStarted() && run.getNodes() == null ? requestedNodes() : allocatedNodes();
    }

    @Nullable
    Long requestedNodes() {
        return either(any -> requestedTres().nodes(), Step::getNodes);
    }

    /** Where releases of sacct differ, the cluster's own counts. An unknown release counts as the latest. */
    private boolean isBefore(String release) {
        return run.getSlurmVersion() != null && run.getSlurmVersion().compareTo(release) < 0;
    }

    private Tres requestedTres() {
        return Tres.parse(run.getReqTres());
    }

    /** sacct shows zero until a step has reported. So does Weir, except where the figure exists and was not heard. */
    @Nullable
    Long cpuMicros(Function<Run, @Nullable Long> ofRun, Function<Step, @Nullable Long> ofStep) {
        Long micros = either(ofRun, ofStep);
        if (micros != null) {
            return micros;
        }
        boolean unheard = Runs.ended(run)
                && !run.getComplete()
                && !neverStarted()
                && !Runs.state(run).continues();
        return unheard && (step == null || step.getExitCode() != null) ? null : Long.valueOf(0);
    }

    static @Nullable Long product(@Nullable Long seconds, @Nullable Long cpus) {
        return seconds == null || cpus == null ? null : Long.valueOf(seconds * cpus);
    }
}
