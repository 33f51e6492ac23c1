package weir.deploy.api.waiting;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.slurm.scheduler.QueueQuestions;
import weir.schemas.avro.ClusterFact;

/** Asks squeue, through whichever instances poll it. They space their calls, so many questions cost one. */
final class QueueFinder implements JobFinder {
    /** A cluster that has not been polled for this long is no longer waited for. */
    private static final Duration GIVEN_UP_AFTER = Duration.ofHours(1);

    private final TopicLog log;
    private final Clock clock;
    private final Map<String, QueueQuestions.Answer> latest = new ConcurrentHashMap<>();

    QueueFinder(TopicLog log, Clock clock) {
        this.log = log;
        this.clock = clock;
    }

    @Override
    public String name() {
        return "queue";
    }

    @Override
    public void hear(TopicRecord<ClusterFact> fact) {
        QueueQuestions.answerIn(fact).ifPresent(answer -> latest.put(answer.cluster(), answer));
    }

    @Override
    public boolean isAvailable() {
        return polled().findAny().isPresent();
    }

    @Override
    public void find(Set<Long> jobIds) {
        CompletableFuture<Position> stored = QueueQuestions.ask(log, jobIds);
        log.flush();
        long question = stored.join().offset();
        Retry.until(() -> polled().allMatch(answer -> answer.offset() >= question), ChronoUnit.FOREVER.getDuration());
    }

    private Stream<QueueQuestions.Answer> polled() {
        Instant horizon = clock.instant().minus(GIVEN_UP_AFTER);
        return latest.values().stream().filter(answer -> answer.given().isAfter(horizon));
    }
}
