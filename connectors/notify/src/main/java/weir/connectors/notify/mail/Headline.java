package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;
import static weir.connectors.runtime.text.Words.count;
import static weir.connectors.runtime.text.Words.number;
import static weir.connectors.runtime.text.Words.span;

import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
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
public record Headline(String title, String lead, Tone tone) {
    private static final Map<Long, String> SIGNALS = Map.of(
            1L, "SIGHUP", 2L, "SIGINT", 4L, "SIGILL", 6L, "SIGABRT", 7L, "SIGBUS", 8L, "SIGFPE", 9L, "SIGKILL", 11L,
            "SIGSEGV", 13L, "SIGPIPE", 15L, "SIGTERM");

    /** As in JobHeldUser, JobHoldMaxRequeue and "job requeued in special exit state". */
    private static final Pattern HELD = Pattern.compile("^JobH[eo]ld|\\bheld\\b|special exit");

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

    public static Headline of(ResolvedNotice resolved) {
        Headline story = resolved.isArray() && resolved.type() != MailType.INVALID_DEPENDENCY
                ? ofArray(resolved)
                : ofJob(resolved);
        String noun = resolved.isArray() ? "Array " : "Job ";
        return new Headline(noun + resolved.displayId() + " " + story.title, story.lead.strip(), story.tone);
    }

    private static Headline ofJob(ResolvedNotice resolved) {
        return switch (resolved.type()) {
            case BEGAN -> began(resolved);
            case ENDED, FAILED -> ended(resolved);
            case REQUEUED -> requeued(resolved);
            case TIME_LIMIT ->
                new Headline(
                        "reached its time limit",
                        "Slurm is stopping it. A run that needs longer must ask for it with --time.",
                        Tone.BAD);
            case TIME_LIMIT_90 -> nearLimit(resolved, 90);
            case TIME_LIMIT_80 -> nearLimit(resolved, 80);
            case TIME_LIMIT_50 -> nearLimit(resolved, 50);
            case INVALID_DEPENDENCY ->
                new Headline(
                        "has a dependency that can never be met",
                        "It will not start. Unless Slurm has removed it, cancel it with scancel %1$s, or free it with scontrol update JobId=%1$s Dependency="
                                .formatted(resolved.displayId()),
                        Tone.BAD);
            case STAGE_OUT ->
                new Headline(
                        "finished staging out",
                        "Slurm has finished the stage-out and teardown of its burst buffer.",
                        Tone.NEUTRAL);
            case OTHER -> new Headline("has news from Slurm", "", Tone.NEUTRAL);
        };
    }

    private static Headline requeued(ResolvedNotice resolved) {
        String reason = resolved.notice().getNextReason();
        String release = "scontrol release " + resolved.displayId();
        String back = ranFor(resolved) + " It is back in the queue";
        if (reason == null) {
            return new Headline(
                    "was requeued",
                    back + ", to start from the beginning unless it is held. A held job waits for " + release,
                    Tone.WARNING);
        }
        if (!HELD.matcher(reason).find()) {
            return new Headline("was requeued", back + ", and will start again from the beginning.", Tone.WARNING);
        }
        String who = reason.equals("JobHeldAdmin") ? "An administrator must release it" : "Release it";
        return new Headline(
                "was requeued and is held",
                back + ", and does not start while it is held. " + who + " with " + release,
                Tone.WARNING);
    }

    private static Headline began(ResolvedNotice resolved) {
        Long queued = resolved.duration("JOB_QUEUED_TIME");
        boolean again = requireNonNullElse(resolved.run().getRestartCount(), 0L) > 0;
        String lead = queued == null
                ? ""
                : queued == 0 ? "It started at once." : "It waited " + span(queued) + " in the queue.";
        return new Headline(again ? "began again" : "began", lead, Tone.NEUTRAL);
    }

    private static Headline nearLimit(ResolvedNotice resolved, int percent) {
        Long ran = resolved.duration("JOB_RUN_TIME");
        Long minutes = resolved.run().getTimeLimitMinutes();
        String lead = ran == null ? "" : "It has run for " + span(ran) + ".";
        if (ran != null && minutes != null && minutes * 60 > ran) {
            lead += " Slurm will stop it in about " + span(minutes * 60 - ran) + ".";
        }
        return new Headline("has used " + percent + "% of its time limit", lead, Tone.WARNING);
    }

    private static Headline ended(ResolvedNotice resolved) {
        String ran = ranFor(resolved);
        JobState state =
                JobState.parse(requireNonNullElse(resolved.state(), "")).orElse(JobState.COMPLETING);
        return switch (state) {
            case COMPLETED -> completed(resolved, ran);
            case FAILED -> new Headline(failure(resolved.run()), ran, Tone.BAD);
            case CANCELLED ->
                new Headline(
                        resolved.neverRan() ? "was cancelled before it ran" : "was cancelled",
                        ran + canceller(resolved.run()),
                        Tone.WARNING);
            case TIMEOUT -> new Headline("timed out", ran + " Slurm stopped it at its time limit.", Tone.BAD);
            case OUT_OF_MEMORY ->
                new Headline("ran out of memory", ran + " It needed more memory than it had asked for.", Tone.BAD);
            case NODE_FAIL ->
                new Headline("was stopped by a node failure", ran + " One of its nodes went down.", Tone.BAD);
            case BOOT_FAIL -> new Headline("failed because a node did not boot", ran, Tone.BAD);
            case PREEMPTED ->
                new Headline("was preempted", ran + " It had to give way to a job of higher priority.", Tone.WARNING);
            case DEADLINE -> new Headline("missed its deadline", ran, Tone.BAD);
            default ->
                resolved.type() == MailType.FAILED
                        ? new Headline(failure(resolved.run()), ran, Tone.BAD)
                        : new Headline("ended", ran, Tone.NEUTRAL);
        };
    }

    /** Slurm's word on a heterogeneous job is its word on the first component. */
    private static Headline completed(ResolvedNotice resolved, String ran) {
        long others = resolved.runs().stream()
                .map(run -> JobState.valueOf(run.getState()))
                .filter(state -> state.ended() && !state.continues() && state != JobState.COMPLETED)
                .count();
        return others == 0
                ? new Headline("completed", ran, Tone.GOOD)
                : new Headline(
                        "ended, " + others + " of " + resolved.runs().size() + " components did not complete",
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

    private static String ranFor(ResolvedNotice resolved) {
        if (resolved.neverRan()) {
            return "It never ran.";
        }
        Run run = resolved.run();
        Long elapsed = run.getElapsedSeconds();
        Long whole = resolved.duration("JOB_RUN_TIME");
        // A resize begins a new row, which is submitted as it starts.
        if (elapsed != null
                && whole != null
                && whole > elapsed + 1
                && run.getStartTime() != null
                && run.getStartTime().equals(run.getSubmitTime())) {
            return "It ran for " + span(whole) + (run.getSharesUsage() ? ", the last " : ". What follows covers the ")
                    + span(elapsed) + " since it was resized.";
        }
        return elapsed == null ? "" : "It ran for " + (elapsed == 0 ? "less than a second" : span(elapsed)) + ".";
    }

    private static Headline ofArray(ResolvedNotice resolved) {
        if (resolved.type() == MailType.BEGAN) {
            return new Headline("began", "Its first task has started.", Tone.NEUTRAL);
        }
        if (resolved.type() == MailType.REQUEUED) {
            return new Headline(
                    "had a task requeued",
                    "That task went back to the queue, to start again from the beginning unless it is held.",
                    Tone.WARNING);
        }
        if (!resolved.isEnd()) {
            return ofJob(resolved);
        }
        ArrayDigest digest = resolved.notice().getDigest();
        if (digest == null
                || !isWhole(digest)
                || (resolved.notice().getMissing().contains(Gap.ACCOUNTING) && digest.getExpectedTaskCount() == null)) {
            boolean failed = resolved.type() == MailType.FAILED;
            if (!failed && isOfCancelledWaitingTasks(resolved)) {
                return new Headline("was cancelled", "The tasks that were waiting never ran.", Tone.WARNING);
            }
            return new Headline(
                    failed ? "ended with failures" : "ended",
                    "Weir does not know how every task ended.",
                    failed ? Tone.BAD : Tone.NEUTRAL);
        }
        return ofWholeArray(digest);
    }

    /** Slurm gives a task id unless the record is the one that all waiting tasks share. */
    private static boolean isOfCancelledWaitingTasks(ResolvedNotice resolved) {
        return JobState.CANCELLED.name().equals(resolved.request().getState())
                && resolved.request().getArrayTaskId() == null
                && resolved.variable("JOB_USER") != null
                && resolved.variable("JOB_NODELIST") == null;
    }

    private static Headline ofWholeArray(ArrayDigest digest) {
        long all = digest.getTaskCount();
        long completed = tasks(digest, JobState.COMPLETED);
        long cancelled = tasks(digest, JobState.CANCELLED);
        Long first = digest.getFirstStartTime();
        Long last = digest.getLastEndTime();
        String took = first == null || last == null
                ? ""
                : "It took " + span(Math.max(1, last - first)) + " from the first start to the last end.";
        if (completed == all) {
            return new Headline(
                    "completed",
                    (all == 1 ? "Its one task" : "All " + number(all) + " tasks") + " completed. " + took,
                    Tone.GOOD);
        }
        if (cancelled == all && digest.getStartedCount() == 0) {
            return new Headline(
                    "was cancelled before it ran", "None of its " + count(all, "task") + " started.", Tone.WARNING);
        }
        if (cancelled == all) {
            return new Headline(
                    "was cancelled",
                    number(digest.getStartedCount()) + " of its " + count(all, "task") + " had started.",
                    Tone.WARNING);
        }
        boolean onlyCancelled = completed + cancelled == all;
        String how = onlyCancelled ? " cancelled" : cancelled == 0 ? " failed" : " failed or cancelled";
        return new Headline(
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
