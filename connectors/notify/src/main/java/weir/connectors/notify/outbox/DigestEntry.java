package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;

/**
 * The little that a digest says of one notice.
 *
 * @param arrayTaskId null for a plain job, and for the summary of a whole array
 * @param time of Slurm's call, in epoch seconds
 */
public record DigestEntry(
        String outgoingId,
        String cluster,
        long jobId,
        @Nullable Long arrayJobId,
        @Nullable Long arrayTaskId,
        String jobName,
        MailType type,
        @Nullable String state,
        long time) {
    private static final int LONGEST_NAME = 80;

    public static DigestEntry of(Outgoing outgoing) {
        var notice = (Notice) outgoing.getBody();
        MailRequest request = notice.getRequest();
        String name = requireNonNullElse(request.getJobName(), "");
        return new DigestEntry(
                outgoing.getId(),
                request.getCluster(),
                request.getJobId(),
                request.getArrayJobId(),
                request.getArraySummary() ? null : request.getArrayTaskId(),
                name.codePointCount(0, name.length()) > LONGEST_NAME
                        ? name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME)) + "…"
                        : name,
                request.getType(),
                state(notice),
                Events.secondOf(request.getStamp()));
    }

    /** How the run ended, if this notice tells of its end. A summary's state is that of one task only. */
    public static @Nullable String state(Notice notice) {
        MailRequest request = notice.getRequest();
        if (request.getArraySummary()
                || (request.getType() != MailType.ENDED && request.getType() != MailType.FAILED)) {
            return null;
        }
        String told = request.getState();
        String known = notice.getRuns().stream().findFirst().map(Run::getState).orElse(null);
        // Accounting may still say RUNNING at the deadline, and says REQUEUED of a recurring job's run that went well.
        if (isOutcome(known)) {
            return known;
        }
        return isOutcome(told) ? told : null;
    }

    private static boolean isOutcome(@Nullable String state) {
        return state != null
                && JobState.parse(state)
                        .filter(it -> it.ended() && !it.continues())
                        .isPresent();
    }
}
