package weir.streams.fold;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.StepId;
import weir.schemas.slurm.Tres;
import weir.streams.avro.StepTotals;

/** Chooses the one step of a run that best shows what went wrong. The choice ignores the order of arrival. */
final class FailedSteps {
    private static final Set<String> FAILURES = Set.of("FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY");
    private static final long SIGKILL = 9;
    private static final long SIGTERM = 15;
    private static final Comparator<Step> ORDER = Comparator.comparing(FailedSteps::weight)
            .thenComparing(step -> !isNumbered(step))
            .thenComparing(Step::getStepId, StepId.ORDER);

    /** The most telling first. */
    private enum Weight {
        MEMORY,
        FAILED,
        STOPPED,
        SCRIPT,
        NONE
    }

    private FailedSteps() {}

    /** Whether it is one of srun's, and failed by itself. */
    static boolean counts(Step step) {
        return weight(step).compareTo(Weight.FAILED) <= 0 && isNumbered(step);
    }

    /** Of two versions of one step, the later counts. */
    static @Nullable Step choose(@Nullable Step chosen, Step other) {
        return weight(other) != Weight.NONE && (chosen == null || ORDER.compare(other, chosen) <= 0) ? other : chosen;
    }

    /** Whether a step's new version may have to give way to another step. */
    static boolean weakens(@Nullable Step chosen, Step changed) {
        return chosen != null && chosen.getStepId().equals(changed.getStepId()) && ORDER.compare(changed, chosen) > 0;
    }

    static void describe(StepTotals steps, Run run) {
        run.setFailedStepCount(steps.getFailed());
        Step step = steps.getFailure();
        if (step == null) {
            return;
        }
        Long code = step.getExitCode();
        run.setFailedStepId(step.getStepId());
        run.setFailedStepName(step.getStepName());
        run.setFailedStepState(weight(step) == Weight.MEMORY ? JobState.OUT_OF_MEMORY.name() : step.getState());
        run.setFailedStepExit(code == null ? null : code + ":" + signal(step));
        run.setFailedStepNodes(step.getNodeList());
    }

    private static Weight weight(Step step) {
        String state = step.getState();
        if (state == null || !FAILURES.contains(state)) {
            return Weight.NONE;
        }
        if (state.equals("OUT_OF_MEMORY") || (signal(step) == SIGKILL && isAboveItsMemory(step))) {
            return Weight.MEMORY;
        }
        if (!isNumbered(step)) {
            return step.getStepId().startsWith("extern") ? Weight.NONE : Weight.SCRIPT;
        }
        // Slurm calls a step cancelled whichever signal ended it, even that of a crash.
        boolean crashed = signal(step) != 0 && signal(step) != SIGKILL && signal(step) != SIGTERM;
        return state.equals("FAILED") || crashed ? Weight.FAILED : Weight.STOPPED;
    }

    /** OverMemoryKill leaves no other trace. */
    private static boolean isAboveItsMemory(Step step) {
        Long limit = Tres.parse(step.getAllocTres()).memoryBytes();
        long used = Math.max(
                requireNonNullElse(step.getTotalRssBytes(), 0L), requireNonNullElse(step.getMaxRssBytes(), 0L));
        return limit != null && limit > 0 && used > limit;
    }

    private static long signal(Step step) {
        return requireNonNullElse(step.getExitSignal(), 0L);
    }

    private static boolean isNumbered(Step step) {
        return !step.getStepId().isEmpty() && Character.isDigit(step.getStepId().charAt(0));
    }
}
