package weir.connectors.mail;

import static java.util.Objects.requireNonNullElse;
import static weir.connectors.text.Words.count;
import static weir.connectors.text.Words.number;
import static weir.connectors.text.Words.span;

import java.util.Map;
import java.util.Objects;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Gap;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.slurm.JobState;

/**
 * What happened, in the few words that a phone's lock screen shows. It holds none of the user's own text.
 *
 * @param title such as "Job 7_2 failed with exit code 1"
 * @param lead a sentence or two to follow the title; may be empty
 */
public record Story(String title, String lead, Tone tone) {
    private static final Map<Long, String> SIGNALS = Map.of(
            1L, "SIGHUP", 2L, "SIGINT", 4L, "SIGILL", 6L, "SIGABRT", 7L, "SIGBUS", 8L, "SIGFPE", 9L, "SIGKILL", 11L,
            "SIGSEGV", 13L, "SIGPIPE", 15L, "SIGTERM");

    public enum Tone {
        GOOD("#1a7f4b"),
        BAD("#c0362c"),
        WARNING("#a85f00"),
        NEUTRAL("#2b5fa8");

        private final String colour;

        Tone(String colour) {
            this.colour = colour;
        }

        public String colour() {
            return colour;
        }
    }

    public static Story of(Occasion occasion) {
        Story story = occasion.isArray() && occasion.type() != MailType.INVALID_DEPENDENCY
                ? ofArray(occasion)
                : ofJob(occasion);
        String noun = occasion.isArray() ? "Array " : "Job ";
        return new Story(noun + occasion.displayId() + " " + story.title, story.lead.strip(), story.tone);
    }

    private static Story ofJob(Occasion occasion) {
        return switch (occasion.type()) {
            case BEGAN -> began(occasion);
            case ENDED, FAILED -> ended(occasion);
            case REQUEUED ->
                new Story(
                        "was requeued",
                        ranFor(occasion) + " It is back in the queue, and will start again from the beginning.",
                        Tone.WARNING);
            case TIME_LIMIT ->
                new Story(
                        "reached its time limit",
                        "Slurm is stopping it. A run that needs longer must ask for it with --time.",
                        Tone.BAD);
            case TIME_LIMIT_90 -> nearLimit(occasion, 90);
            case TIME_LIMIT_80 -> nearLimit(occasion, 80);
            case TIME_LIMIT_50 -> nearLimit(occasion, 50);
            case INVALID_DEPENDENCY ->
                new Story(
                        "has a dependency that can never be met",
                        "It will not start. Unless Slurm has removed it, cancel it with scancel %1$s, or free it with scontrol update JobId=%1$s Dependency="
                                .formatted(occasion.displayId()),
                        Tone.BAD);
            case STAGE_OUT ->
                new Story(
                        "finished staging out",
                        "Slurm has finished the stage-out and teardown of its burst buffer.",
                        Tone.NEUTRAL);
            case OTHER -> new Story("has news from Slurm", "", Tone.NEUTRAL);
        };
    }

    private static Story began(Occasion occasion) {
        Long queued = occasion.duration("JOB_QUEUED_TIME");
        boolean again = requireNonNullElse(occasion.run().getRestartCount(), 0L) > 0;
        String lead = queued == null
                ? ""
                : queued == 0 ? "It started at once." : "It waited " + span(queued) + " in the queue.";
        return new Story(again ? "began again" : "began", lead, Tone.NEUTRAL);
    }

    private static Story nearLimit(Occasion occasion, int percent) {
        Long ran = occasion.duration("JOB_RUN_TIME");
        Long minutes = occasion.run().getTimeLimitMinutes();
        String lead = ran == null ? "" : "It has run for " + span(ran) + ".";
        if (ran != null && minutes != null && minutes * 60 > ran) {
            lead += " Slurm will stop it in about " + span(minutes * 60 - ran) + ".";
        }
        return new Story("has used " + percent + "% of its time limit", lead, Tone.WARNING);
    }

    private static Story ended(Occasion occasion) {
        String ran = ranFor(occasion);
        JobState state =
                JobState.parse(requireNonNullElse(occasion.state(), "")).orElse(JobState.COMPLETING);
        return switch (state) {
            case COMPLETED -> completed(occasion, ran);
            case FAILED -> new Story(failure(occasion.run()), ran, Tone.BAD);
            case CANCELLED ->
                new Story(
                        occasion.neverRan() ? "was cancelled before it ran" : "was cancelled",
                        ran + canceller(occasion.run()),
                        Tone.WARNING);
            case TIMEOUT -> new Story("timed out", ran + " Slurm stopped it at its time limit.", Tone.BAD);
            case OUT_OF_MEMORY ->
                new Story("ran out of memory", ran + " It needed more memory than it had asked for.", Tone.BAD);
            case NODE_FAIL ->
                new Story("was stopped by a node failure", ran + " One of its nodes went down.", Tone.BAD);
            case BOOT_FAIL -> new Story("failed because a node did not boot", ran, Tone.BAD);
            case PREEMPTED ->
                new Story("was preempted", ran + " It had to give way to a job of higher priority.", Tone.WARNING);
            case DEADLINE -> new Story("missed its deadline", ran, Tone.BAD);
            default ->
                occasion.type() == MailType.FAILED
                        ? new Story(failure(occasion.run()), ran, Tone.BAD)
                        : new Story("ended", ran, Tone.NEUTRAL);
        };
    }

    /** Slurm's word on a heterogeneous job is its word on the first component. */
    private static Story completed(Occasion occasion, String ran) {
        long others = occasion.runs().stream()
                .map(run -> JobState.valueOf(run.getState()))
                .filter(state -> state.ended() && !state.continues() && state != JobState.COMPLETED)
                .count();
        return others == 0
                ? new Story("completed", ran, Tone.GOOD)
                : new Story(
                        "ended, " + others + " of " + occasion.runs().size() + " components did not complete",
                        ran,
                        Tone.BAD);
    }

    private static String failure(Run run) {
        long signal = requireNonNullElse(run.getExitSignal(), 0L);
        long code = requireNonNullElse(run.getExitCode(), 0L);
        if (signal != 0) {
            return "failed on signal " + signal + (SIGNALS.containsKey(signal) ? " (" + SIGNALS.get(signal) + ")" : "");
        }
        return code == 0 ? "failed" : "failed with exit code " + code;
    }

    private static String canceller(Run run) {
        Long uid = run.getCancelledBy();
        if (uid == null) {
            return "";
        }
        if (Objects.equals(uid, run.getUid())) {
            return " Its owner cancelled it.";
        }
        return uid == 0
                ? " An administrator, or Slurm itself, cancelled it."
                : " The user with uid " + uid + " cancelled it.";
    }

    private static String ranFor(Occasion occasion) {
        if (occasion.neverRan()) {
            return "It never ran.";
        }
        Run run = occasion.run();
        Long elapsed = run.getElapsedSeconds();
        Long whole = occasion.duration("JOB_RUN_TIME");
        // A resize begins a new row, which is submitted as it starts.
        if (elapsed != null
                && whole != null
                && whole > elapsed + 1
                && run.getStartTime() != null
                && run.getStartTime().equals(run.getSubmitTime())) {
            return "It ran for " + span(whole) + ". What follows covers the " + span(elapsed)
                    + " since it was resized.";
        }
        return elapsed == null ? "" : "It ran for " + (elapsed == 0 ? "less than a second" : span(elapsed)) + ".";
    }

    private static Story ofArray(Occasion occasion) {
        if (occasion.type() == MailType.BEGAN) {
            return new Story("began", "Its first task has started.", Tone.NEUTRAL);
        }
        if (occasion.type() == MailType.REQUEUED) {
            return new Story(
                    "had a task requeued",
                    "That task is back in the queue, and will start again from the beginning.",
                    Tone.WARNING);
        }
        if (!occasion.isEnd()) {
            return ofJob(occasion);
        }
        ArrayDigest digest = occasion.notice().getDigest();
        if (digest == null
                || !isWhole(digest)
                || (occasion.notice().getMissing().contains(Gap.ACCOUNTING) && digest.getExpectedTaskCount() == null)) {
            boolean failed = occasion.type() == MailType.FAILED;
            if (!failed && isOfCancelledWaitingTasks(occasion)) {
                return new Story("was cancelled", "The tasks that were waiting never ran.", Tone.WARNING);
            }
            return new Story(
                    failed ? "ended with failures" : "ended",
                    "Weir does not know how every task ended.",
                    failed ? Tone.BAD : Tone.NEUTRAL);
        }
        return ofWholeArray(digest);
    }

    /** Slurm gives a task id unless the record is the one that all waiting tasks share. */
    private static boolean isOfCancelledWaitingTasks(Occasion occasion) {
        return JobState.CANCELLED.name().equals(occasion.request().getState())
                && occasion.request().getArrayTaskId() == null
                && occasion.variable("JOB_USER") != null
                && occasion.variable("JOB_NODELIST") == null;
    }

    private static Story ofWholeArray(ArrayDigest digest) {
        long all = digest.getTaskCount();
        long completed = tasks(digest, JobState.COMPLETED);
        long cancelled = tasks(digest, JobState.CANCELLED);
        Long first = digest.getFirstStartTime();
        Long last = digest.getLastEndTime();
        String took = first == null || last == null
                ? ""
                : "It took " + span(Math.max(1, last - first)) + " from the first start to the last end.";
        if (completed == all) {
            return new Story(
                    "completed",
                    (all == 1 ? "Its one task" : "All " + number(all) + " tasks") + " completed. " + took,
                    Tone.GOOD);
        }
        if (cancelled == all && digest.getStartedCount() == 0) {
            return new Story(
                    "was cancelled before it ran", "None of its " + count(all, "task") + " started.", Tone.WARNING);
        }
        if (cancelled == all) {
            return new Story(
                    "was cancelled",
                    number(digest.getStartedCount()) + " of its " + count(all, "task") + " had started.",
                    Tone.WARNING);
        }
        boolean onlyCancelled = completed + cancelled == all;
        String how = onlyCancelled ? " cancelled" : cancelled == 0 ? " failed" : " failed or cancelled";
        return new Story(
                "ended, " + number(all - completed) + " of " + count(all, "task") + how,
                took,
                onlyCancelled ? Tone.WARNING : Tone.BAD);
    }

    private static boolean isWhole(ArrayDigest digest) {
        return digest.getTaskCount() > 0
                && digest.getTaskCount() >= requireNonNullElse(digest.getExpectedTaskCount(), 0L)
                && digest.getOutcomes().stream()
                        .allMatch(outcome -> JobState.parse(outcome.getState())
                                .filter(JobState::ended)
                                .isPresent());
    }

    private static long tasks(ArrayDigest digest, JobState state) {
        return digest.getOutcomes().stream()
                .filter(outcome -> outcome.getState().equals(state.name()))
                .mapToLong(TaskOutcome::getCount)
                .sum();
    }
}
