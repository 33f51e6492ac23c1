package weir.connectors.slurm.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.avro.ClusterFact;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.slurm.PendingReason;

/** The jobs for which squeue is asked ahead of its time: those that waiters miss, and those whose requeue a mail tells of. */
final class AskedJobs {
    /** Each instance has one question open at a time. */
    private static final int MOST_QUESTIONS = 100;

    /** Slurm makes a requeued job's next run once its nodes have cleaned up. */
    private static final Duration CLEAN_UP = Duration.ofSeconds(2);

    /** By then the mail has gone. */
    private static final Duration MAIL_PATIENCE = Duration.ofSeconds(15);

    private final NavigableMap<Long, List<Long>> questions = new TreeMap<>();
    private final Map<Long, Instant> requeuedAt = new HashMap<>();
    private long answered = -1;

    void hearFact(String cluster, TopicRecord<ClusterFact> entry) {
        QueueQuestions.questionIn(entry).ifPresent(ids -> questions.put(entry.offset(), ids));
        if (questions.size() > MOST_QUESTIONS) {
            questions.pollFirstEntry();
        }
        QueueQuestions.answerIn(entry)
                .filter(answer -> answer.cluster().equals(cluster))
                .ifPresent(answer -> answeredUpTo(answer.offset()));
    }

    void hearMail(String cluster, TopicRecord<MailRequest> entry) {
        MailRequest request = entry.value();
        if (request != null
                && request.getType() == MailType.REQUEUED
                && !request.getArraySummary()
                && request.getCluster().equals(cluster)) {
            requeuedAt.put(request.getJobId(), Instant.ofEpochMilli(entry.timestamp()));
        }
    }

    boolean areDue(Instant now) {
        requeuedAt.values().removeIf(time -> time.plus(MAIL_PATIENCE).isBefore(now));
        return !questions.isEmpty()
                || requeuedAt.values().stream()
                        .anyMatch(time -> time.plus(CLEAN_UP).isBefore(now));
    }

    Set<Long> ids() {
        var ids = new HashSet<>(requeuedAt.keySet());
        questions.values().forEach(ids::addAll);
        return ids;
    }

    /** The log has all that these lines say of the asked jobs. */
    void told(List<QueuedJob> jobs) {
        if (!questions.isEmpty()) {
            answeredUpTo(questions.lastKey());
        }
        jobs.stream()
                .filter(job -> job.pending() && !job.reason().equals(PendingReason.NONE))
                .forEach(job -> requeuedAt.remove(job.jobId()));
    }

    /** The offset of the last question that is answered. */
    long answered() {
        return answered;
    }

    private void answeredUpTo(long offset) {
        answered = Math.max(answered, offset);
        questions.headMap(offset, true).clear();
    }
}
