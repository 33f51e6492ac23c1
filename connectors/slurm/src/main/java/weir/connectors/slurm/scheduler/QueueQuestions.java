package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Longs;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.avro.ClusterFact;

/**
 * How any instance asks the ones that poll to look for jobs at once. Questions and answers are records of cluster-facts,
 * so they are ordered by its offsets and by no clock. Their keys have no cluster, which keeps them out of an export.
 */
public final class QueueQuestions {
    private static final String QUESTION = "queue-question";
    private static final String ANSWER = "queue-answer";
    private static final String JOBS = "jobs";
    private static final String OFFSET = "offset";

    /** All that a poll of the cluster found for the questions up to this offset is in the log. Each poll says so anew. */
    public record Answer(String cluster, long offset, Instant given) {}

    private QueueQuestions() {}

    public static CompletableFuture<Position> ask(TopicLog log, Set<Long> jobIds) {
        String ids = jobIds.stream().map(String::valueOf).collect(joining(","));
        return log.append(
                log.topics().clusterFacts(), "/" + QUESTION, new ClusterFact("", QUESTION, Map.of(JOBS, ids)));
    }

    public static Optional<Answer> answerIn(TopicRecord<ClusterFact> entry) {
        return ofKind(entry, ANSWER)
                .flatMap(fact -> Optional.ofNullable(
                                Longs.tryParse(fact.getNames().getOrDefault(OFFSET, "")))
                        .map(offset -> new Answer(fact.getCluster(), offset, Instant.ofEpochMilli(entry.timestamp()))));
    }

    static boolean isQuestionOrAnswer(String key) {
        return key.startsWith("/" + QUESTION) || key.startsWith("/" + ANSWER);
    }

    static Optional<List<Long>> questionIn(TopicRecord<ClusterFact> entry) {
        return ofKind(entry, QUESTION)
                .map(fact -> Stream.of(fact.getNames().getOrDefault(JOBS, "").split(",", -1))
                        .map(Longs::tryParse)
                        .filter(Objects::nonNull)
                        .toList());
    }

    static void answer(TopicLog log, String cluster, long offset) {
        log.append(
                log.topics().clusterFacts(),
                "/" + ANSWER + "/" + cluster,
                new ClusterFact(cluster, ANSWER, Map.of(OFFSET, Long.toString(offset))));
    }

    private static Optional<ClusterFact> ofKind(TopicRecord<ClusterFact> entry, String kind) {
        return Optional.ofNullable(entry.value()).filter(fact -> fact.getKind().equals(kind));
    }
}
