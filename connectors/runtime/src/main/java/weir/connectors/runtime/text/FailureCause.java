package weir.connectors.runtime.text;

import static java.util.Objects.requireNonNullElse;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;

/**
 * Why a run went wrong, in plain words. It follows from the run's record alone, and holds none of the user's own text.
 *
 * @param title completes "Job 7 ...", such as "ran out of memory"
 * @param text whole sentences that explain the title
 * @param step the id of the step in which it happened
 * @param nodes the host list on which it happened
 */
public record FailureCause(
        Kind kind,
        String title,
        String text,
        @Nullable String step,
        @Nullable String nodes) {
    private static final double NEARLY_ALL_PERCENT = 90;
    /** Slurm's status for a memory kill is 253, which reads as signal 125. */
    private static final int MEMORY_SIGNAL = 125;

    private static final ExitStatus NO_STATUS = new ExitStatus(0, 0);
    private static final Map<Integer, String> SHORTENED_CODES =
            Map.of(6, "an abort", 9, "SIGKILL", 11, "a segmentation fault");

    public enum Kind {
        OUT_OF_MEMORY,
        TIME_LIMIT,
        NODE_FAILURE,
        PREEMPTED,
        DEADLINE,
        CANCELLED,
        LAUNCH,
        SIGNAL,
        EXIT_CODE,
        /** The script completed all the same. */
        FAILED_STEP,
        /** The script completed, and a step was stopped, perhaps on purpose. */
        STOPPED_STEP,
        UNKNOWN;

        /** As in advice rules and JSON. */
        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Empty for a run that went well, and for one whose end is not known. */
    public static Optional<FailureCause> of(Run run) {
        JobState state = Runs.state(run);
        if (wasKilledForMemory(run)) {
            return Optional.of(memory(run));
        }
        return Optional.ofNullable(
                switch (state) {
                    case COMPLETED -> underACompletedScript(run);
                    case FAILED -> failed(run);
                    case CANCELLED -> cancelled(run);
                    case TIMEOUT ->
                        stopped(
                                run,
                                Kind.TIME_LIMIT,
                                "timed out",
                                "Slurm stopped it at its time limit"
                                        + (run.getTimeLimitMinutes() == null
                                                ? "."
                                                : " of " + Words.span(60 * run.getTimeLimitMinutes()) + "."));
                    case PREEMPTED ->
                        stopped(
                                run,
                                Kind.PREEMPTED,
                                "was preempted",
                                "It had to give way to a job of higher priority. With --requeue and checkpoints, such a job can carry on later.");
                    case DEADLINE ->
                        stopped(
                                run,
                                Kind.DEADLINE,
                                "missed its deadline",
                                "It could no longer have ended by the time given with --deadline, so Slurm removed it.");
                    case NODE_FAIL ->
                        ofNode(run, "was stopped by a node failure", "went down or stopped answering while it ran.");
                    case BOOT_FAIL -> ofNode(run, "failed because a node did not boot", "did not come up in time.");
                    default -> null;
                });
    }

    public static boolean is(Run run, Kind kind) {
        return of(run).filter(cause -> cause.kind == kind).isPresent();
    }

    /** Only cgroups give the state OUT_OF_MEMORY. OverMemoryKill and the kernel's own killer leave just a SIGKILL. */
    private static boolean wasKilledForMemory(Run run) {
        boolean ofStep = JobState.OUT_OF_MEMORY.name().equals(run.getFailedStepState());
        double percent = requireNonNullElse(run.getMemoryEfficiency(), 0.0);
        return switch (Runs.state(run)) {
            case OUT_OF_MEMORY -> true;
            case COMPLETED -> ofStep;
            case FAILED ->
                ofStep
                        || exit(run).signal() == MEMORY_SIGNAL
                        || (percent >= NEARLY_ALL_PERCENT && (isKill(exit(run)) || isKill(stepExit(run))));
            case CANCELLED ->
                requireNonNullElse(run.getCancelledBy(), 0L) == 0
                        && (ofStep || (percent > 100 && isKill(stepExit(run))));
            default -> false;
        };
    }

    private static boolean isKill(ExitStatus exit) {
        return ExitWords.signalOf(exit) == ExitWords.SIGKILL;
    }

    private static FailureCause memory(Run run) {
        Long used = run.getMemoryUsedBytes();
        Long held = run.getMemoryBytes();
        boolean certain = Runs.state(run) == JobState.OUT_OF_MEMORY
                || JobState.OUT_OF_MEMORY.name().equals(run.getFailedStepState())
                || exit(run).signal() == MEMORY_SIGNAL
                || requireNonNullElse(run.getMemoryEfficiency(), 0.0) >= 100;
        String text = certain
                ? "It needed more memory than it had asked for, and was killed."
                : "It was killed when it had used nearly all of its memory.";
        if (used != null && held != null) {
            text += " It had " + Size.readable(held) + ", and was measured at " + Size.readable(used) + ".";
            text += certain && used < held * NEARLY_ALL_PERCENT / 100
                    ? " So the peak came between two measurements, on one node only, or in a step with a lower limit."
                    : "";
        }
        if (Runs.state(run) == JobState.COMPLETED) {
            return inStep(
                    run, Kind.OUT_OF_MEMORY, "completed, but " + stepName(run) + " ran out of memory", text + wentOn());
        }
        return inStep(run, Kind.OUT_OF_MEMORY, certain ? "ran out of memory" : "probably ran out of memory", text);
    }

    private static @Nullable FailureCause underACompletedScript(Run run) {
        if (!hasNumberedStep(run)) {
            // A run that was stored without its failed step still has the steps' highest status.
            ExitStatus derived = status(run.getDerivedExitCode());
            if (derived.code() == 0) {
                return null;
            }
            var words = ExitWords.of(derived);
            return new FailureCause(
                    Kind.FAILED_STEP,
                    "completed, but a step " + words.title(),
                    words.meaning() + wentOn(),
                    null,
                    run.getNodeList());
        }
        if (run.getFailedStepCount() == 0) {
            return inStep(
                    run,
                    Kind.STOPPED_STEP,
                    "completed, but " + stepName(run) + " was stopped",
                    "The step was cancelled or killed, or was still running when the script ended. A script that starts steps with & must end with wait.");
        }
        var words = ExitWords.of(stepExit(run));
        return inStep(
                run,
                Kind.FAILED_STEP,
                "completed, but " + stepName(run) + " " + words.title(),
                words.meaning() + otherSteps(run) + wentOn());
    }

    private static String wentOn() {
        return " The script went on and exited with 0, so Slurm calls the job COMPLETED. With set -e it would have stopped there.";
    }

    private static FailureCause failed(Run run) {
        if (neverRan(run)) {
            return new FailureCause(
                    Kind.LAUNCH,
                    "failed before it ran",
                    "Slurm ended it while it waited, as when its account, QOS or partition is removed, or no node can meet its request.",
                    null,
                    null);
        }
        ExitStatus exit = exit(run);
        ExitStatus ofStep = stepExit(run);
        if (exit.equals(NO_STATUS) && !ofStep.equals(NO_STATUS)) {
            exit = ofStep;
        }
        var words = ExitWords.of(exit);
        Kind kind = words.atLaunch()
                ? Kind.LAUNCH
                : ExitWords.signalOf(exit) != 0 ? Kind.SIGNAL : exit.code() != 0 ? Kind.EXIT_CODE : Kind.UNKNOWN;
        boolean passedOn = exit.equals(ofStep) || (ofStep.signal() != 0 && ofStep.signal() == ExitWords.signalOf(exit));
        if (hasNumberedStep(run) && !passedOn) {
            return ofScript(run, kind, words.title(), words.meaning() + failedBefore(run));
        }
        return inStep(run, kind, words.title(), words.meaning() + shortened(run, exit) + otherSteps(run));
    }

    /** Where only an older sacct has spoken, a shell's code for a signal cannot be told from a small code. */
    private static String shortened(Run run, ExitStatus exit) {
        String signal = exit.signal() == 0 ? SHORTENED_CODES.get(exit.code()) : null;
        return signal == null
                        || run.getRelayed()
                        || requireNonNullElse(run.getSlurmVersion(), "").compareTo("25.11") >= 0
                ? ""
                : " Before Slurm 25.11, sacct also shows " + (exit.code() + ExitWords.SHELL_SIGNALS)
                        + ", the shell's code for " + signal + ", as " + exit.code() + ".";
    }

    private static FailureCause cancelled(Run run) {
        Long uid = run.getCancelledBy();
        String who;
        if (uid != null && uid.equals(run.getUid())) {
            who = "Its owner cancelled it.";
        } else if (uid != null) {
            who = uid == 0
                    ? "An administrator, or Slurm itself, cancelled it."
                    : "The user with uid " + uid + " cancelled it.";
        } else if (neverRan(run) && requireNonNullElse(run.getReason(), "").startsWith("Dependency")) {
            who = "It was waiting for another job. Slurm may remove a job whose dependency can no longer be met.";
        } else {
            who = "Weir does not know who cancelled it.";
        }
        return stopped(run, Kind.CANCELLED, neverRan(run) ? "was cancelled before it ran" : "was cancelled", who);
    }

    private static FailureCause ofNode(Run run, String title, String what) {
        String node = run.getFailedNode() != null
                ? run.getFailedNode()
                : Long.valueOf(1).equals(run.getNodes()) ? run.getNodeList() : null;
        String text = (node == null ? "One of its nodes " : "Its node " + PlainText.excerpt(node, 100) + " ") + what
                + " That is seldom the job's fault, so it can be run again as it is.";
        return new FailureCause(
                Kind.NODE_FAILURE, title, text, stepThatRan(run), node != null ? node : run.getNodeList());
    }

    /** Slurm stopped the whole job, so a step that had failed by itself is another matter. */
    private static FailureCause stopped(Run run, Kind kind, String title, String text) {
        return new FailureCause(kind, title, text + failedBefore(run), stepThatRan(run), run.getNodeList());
    }

    private static @Nullable String stepThatRan(Run run) {
        return run.getFailedStepCount() == 0 ? run.getFailedStepId() : null;
    }

    private static String failedBefore(Run run) {
        if (run.getFailedStepCount() == 0 || !hasNumberedStep(run)) {
            return "";
        }
        String nodes =
                run.getFailedStepNodes() == null ? "" : " on " + PlainText.excerpt(run.getFailedStepNodes(), 100);
        String opening = " Before that, " + stepName(run) + nodes + " ";
        if (JobState.OUT_OF_MEMORY.name().equals(run.getFailedStepState())) {
            return opening + "ran out of memory." + otherSteps(run);
        }
        var words = ExitWords.of(stepExit(run));
        return opening + words.title() + ". " + words.meaning() + otherSteps(run);
    }

    private static String otherSteps(Run run) {
        return run.getFailedStepCount() > 1
                ? " In all, " + Words.count(run.getFailedStepCount(), "step") + " failed."
                : "";
    }

    private static FailureCause inStep(Run run, Kind kind, String title, String text) {
        return new FailureCause(
                kind,
                title,
                text,
                run.getFailedStepId(),
                run.getFailedStepNodes() != null ? run.getFailedStepNodes() : run.getNodeList());
    }

    /** The job's status is not that of the step on record, which the text names if it failed too. */
    private static FailureCause ofScript(Run run, Kind kind, String title, String text) {
        return run.getFailedStepCount() > 0
                ? inStep(run, kind, title, text)
                : new FailureCause(kind, title, text, null, run.getNodeList());
    }

    private static boolean hasNumberedStep(Run run) {
        return run.getFailedStepId() != null && run.getFailedStepId().matches("\\d.*");
    }

    private static String stepName(Run run) {
        return hasNumberedStep(run)
                ? "step " + PlainText.excerpt(String.valueOf(run.getFailedStepId()), 30)
                : "a process";
    }

    private static boolean neverRan(Run run) {
        return run.getStartTime() == null
                && run.getNodeList() == null
                && requireNonNullElse(run.getElapsedSeconds(), 1L) == 0;
    }

    private static ExitStatus exit(Run run) {
        int signal = requireNonNullElse(run.getExitSignal(), 0L).intValue();
        return restored(
                run, new ExitStatus(requireNonNullElse(run.getExitCode(), 0L).intValue(), signal));
    }

    private static ExitStatus stepExit(Run run) {
        ExitStatus exit = status(run.getFailedStepExit());
        long whole = requireNonNullElse(run.getExitCode(), 0L);
        // Another source may have given the job the whole code, of which sacct gave the step what exceeds 128.
        return exit.signal() == 0 && whole == exit.code() + ExitWords.SHELL_SIGNALS
                ? new ExitStatus((int) whole, 0)
                : restored(run, exit);
    }

    /** An older sacct shows 137 as 9. A step that died of that signal, or memory above the limit, gives it away. */
    private static ExitStatus restored(Run run, ExitStatus exit) {
        boolean bySignal = exit.code() != 0
                && exit.signal() == 0
                && (exit.code() == status(run.getFailedStepExit()).signal()
                        || (exit.code() == ExitWords.SIGKILL
                                && requireNonNullElse(run.getMemoryEfficiency(), 0.0) >= 100));
        return bySignal && exit.code() < 32 ? new ExitStatus(exit.code() + ExitWords.SHELL_SIGNALS, 0) : exit;
    }

    private static ExitStatus status(@Nullable String text) {
        return text == null ? NO_STATUS : ExitStatus.parse(text).orElse(NO_STATUS);
    }

    /** Whether the run wrote nothing, because Slurm could not open its files. */
    public static boolean lacksOutput(Run run) {
        return Runs.state(run) == JobState.FAILED && exit(run).signal() == ExitWords.CANNOT_OPEN_OUTPUT;
    }
}
