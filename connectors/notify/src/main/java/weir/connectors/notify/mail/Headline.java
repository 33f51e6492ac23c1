package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;
import static weir.connectors.runtime.text.Words.span;

import java.util.regex.Pattern;
import weir.connectors.runtime.text.FailureCause;
import weir.schemas.Runs;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Gap;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.views.report.ArraySummary;

/**
 * What happened, in the few words that a phone's lock screen shows. It holds none of the user's own text.
 *
 * @param title such as "Job 7_2 failed with exit code 1"
 * @param lead a sentence or two to follow the title; may be empty
 */
public record Headline(String title, String lead, Tone tone) {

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
        Headline headline = resolved.isArray() && resolved.type() != MailType.INVALID_DEPENDENCY
                ? ofArray(resolved)
                : ofJob(resolved);
        String noun = resolved.isArray() ? "Array " : "Job ";
        return new Headline(noun + resolved.displayId() + " " + headline.title, headline.lead.strip(), headline.tone);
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
        String why = resolved.failedRun()
                .flatMap(FailureCause::of)
                .map(cause -> "It " + cause.title() + ". ")
                .orElse("");
        String back = why + ranFor(resolved) + " It is back in the queue";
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
        Run failed = resolved.failedRun().orElse(resolved.run());
        FailureCause cause = FailureCause.of(failed).orElse(null);
        if (cause == null) {
            if (JobState.COMPLETED.name().equals(resolved.state())) {
                return new Headline("completed", ran, Tone.GOOD);
            }
            return resolved.type() == MailType.FAILED
                    ? FailureCause.of(Run.newBuilder(failed)
                                    .setState(JobState.FAILED.name())
                                    .build())
                            .map(guess -> new Headline(guess.title(), guess.text() + " " + ran, Tone.BAD))
                            .orElseThrow()
                    : new Headline("ended", ran, Tone.NEUTRAL);
        }
        Tone tone = switch (cause.kind()) {
            case CANCELLED, PREEMPTED, FAILED_STEP, STOPPED_STEP -> Tone.WARNING;
            default -> Tone.BAD;
        };
        if (failed.getJobId() != resolved.run().getJobId()) {
            return ofLaterComponent(resolved, failed, cause, ran);
        }
        boolean cancelledEarly = cause.kind() == FailureCause.Kind.CANCELLED && resolved.neverRan();
        return new Headline(
                cancelledEarly ? "was cancelled before it ran" : cause.title(), cause.text() + " " + ran, tone);
    }

    /** Slurm reports a heterogeneous job by the state of its first component, which here went well. */
    private static Headline ofLaterComponent(ResolvedNotice resolved, Run failed, FailureCause cause, String ran) {
        long others = resolved.runs().stream()
                .map(Runs::state)
                .filter(state -> state.ended() && !state.continues() && state != JobState.COMPLETED)
                .count();
        String lead = "Component " + failed.getDisplayId() + " " + cause.title() + ". " + cause.text() + " " + ran;
        return others == 0
                ? new Headline(cause.title(), lead, Tone.WARNING)
                : new Headline(
                        "ended, " + others + " of " + resolved.runs().size() + " components did not complete",
                        lead,
                        Tone.BAD);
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
                || !new ArraySummary(digest).isOver()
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
        var summary = new ArraySummary(digest);
        boolean flawless = digest.getFailedTasks() == null && digest.getCauses().isEmpty();
        return new Headline(
                summary.title(), summary.lead(), summary.failed() > 0 ? Tone.BAD : flawless ? Tone.GOOD : Tone.WARNING);
    }
}
