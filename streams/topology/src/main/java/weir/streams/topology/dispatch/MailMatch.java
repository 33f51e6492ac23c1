package weir.streams.topology.dispatch;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;
import weir.streams.fold.JobNames;
import weir.streams.fold.Numbers;

/**
 * The run that caused a mail. The latest would not do: by the time a recurring job is looked up, it is pending again.
 *
 * @param sure the times coincide. Otherwise the right run may be one that Weir has yet to hear of.
 */
record MailMatch(Run run, boolean sure) {
    private static final long CLOCK_SLACK = 3;

    /** slurmctld runs 64 mail programs at a time, and queues the rest. */
    private static final long QUEUE_DELAY = 600;

    static boolean isAboutAnEnd(MailRequest request) {
        return switch (request.getType()) {
            case ENDED, FAILED, REQUEUED, STAGE_OUT -> true;
            default -> false;
        };
    }

    /** Chooses among the attempts of one job id. */
    static Optional<MailMatch> of(MailRequest request, List<Run> attempts) {
        return attempts.stream()
                .map(run -> judge(request, run))
                .flatMap(Optional::stream)
                .min(Comparator.<MailMatch, Boolean>comparing(match -> !match.sure)
                        .thenComparing(match -> match.run.getProvisional())
                        .thenComparing(match -> !sameDuration(request, match.run))
                        .thenComparingLong(match -> Math.abs(lag(request, match.run)))
                        .thenComparing(match -> match.run, Runs.BY_AGE.reversed()));
    }

    private static Optional<MailMatch> judge(MailRequest request, Run run) {
        boolean aboutEnd = isAboutAnEnd(request);
        if (aboutEnd
                ? !Runs.ended(run) || Runs.state(run) == JobState.RESIZING
                : needsStart(request) && run.getStartTime() == null) {
            return Optional.empty();
        }
        // From 23.02 on, Slurm passes the times themselves.
        Long said = Numbers.parse(request.getEnv().get(aboutEnd ? "SLURM_JOB_END_TIME" : "SLURM_JOB_START_TIME"));
        if (said != null && Objects.equals(said, aboutEnd ? run.getEndTime() : run.getStartTime())) {
            return Optional.of(new MailMatch(run, true));
        }
        long lag = lag(request, run);
        if (Math.abs(lag) <= CLOCK_SLACK) {
            return Optional.of(new MailMatch(run, true));
        }
        boolean alike = sameDuration(request, run);
        boolean recent = lag > 0 && lag <= QUEUE_DELAY && (alike || !isFollowedAtOnce(run, request));
        boolean late = lag > 0
                && (alike || saidDuration(request) == null || !aboutEnd)
                && JobNames.same(request.getJobName(), run.getJobName());
        return recent || late ? Optional.of(new MailMatch(run, false)) : Optional.empty();
    }

    /** Then the mail could as well be about the next attempt. */
    private static boolean isFollowedAtOnce(Run run, MailRequest request) {
        return Runs.state(run) == JobState.REQUEUED && request.getType() != MailType.REQUEUED;
    }

    private static boolean needsStart(MailRequest request) {
        return request.getType() != MailType.INVALID_DEPENDENCY && request.getType() != MailType.OTHER;
    }

    /** Seconds from the moment that the mail tells of to the call. */
    private static long lag(MailRequest request, Run run) {
        long called = Events.secondOf(request.getStamp());
        long start = Objects.requireNonNullElse(needsStart(request) ? run.getStartTime() : null, Runs.since(run));
        Long end = run.getEndTime();
        if (isAboutAnEnd(request)) {
            return called - Objects.requireNonNullElse(end, start);
        }
        if (request.getType() == MailType.BEGAN || called < start) {
            return called - start;
        }
        // A warning can come at any time during the run.
        return end == null ? 0 : Math.max(0, called - end);
    }

    private static boolean sameDuration(MailRequest request, Run run) {
        Long said = saidDuration(request);
        Long known = run.getElapsedSeconds();
        Long start = run.getStartTime();
        if (request.getType() == MailType.BEGAN) {
            known = start == null || run.getProvisional() ? null : Long.valueOf(start - Runs.since(run));
        }
        return said != null && known != null && Math.abs(said - known) <= 1;
    }

    private static @Nullable Long saidDuration(MailRequest request) {
        String name = request.getType() == MailType.BEGAN ? "SLURM_JOB_QUEUED_TIME" : "SLURM_JOB_RUN_TIME";
        var seconds = SlurmTime.parseSeconds(request.getEnv().getOrDefault(name, ""));
        return seconds.isPresent() ? seconds.getAsLong() : null;
    }
}
