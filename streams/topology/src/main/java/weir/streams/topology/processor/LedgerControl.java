package weir.streams.topology.processor;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.worker.TopicFollower;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.ClusterFact;

/**
 * The ledger as any instance sees it, wherever it runs. Its {@link Generation} is recorded in Kafka, so every instance
 * follows it, and a replay that is killed just goes on.
 */
public final class LedgerControl {
    private final KafkaLog log;
    private final Clock clock;
    private final TopicFollower<ClusterFact> facts;
    private Generation latest;

    public LedgerControl(KafkaLog log, Clock clock) {
        this.log = log;
        this.clock = clock;
        var topic = log.topics().clusterFacts();
        Map<Integer, Long> ends = log.endOffsets(topic);
        latest = Generation.STARTED.read(log).getOrDefault("", Generation.FIRST);
        facts = new TopicFollower<>(
                log,
                topic,
                ends,
                (entries, next) ->
                        entries.forEach(entry -> Generation.STARTED.of(entry).ifPresent(this::note)));
    }

    /** Runs until interrupted. */
    public void followGenerations() {
        facts.run();
    }

    public synchronized Generation latest() {
        return latest;
    }

    /** Returns whether all events appended so far have reached jobs, steps and usage within the time. */
    public boolean awaitFolded(Duration limit) {
        long began = System.nanoTime();
        var topic = log.topics().events();
        Map<Integer, Long> events = log.endOffsets(topic);
        if (!Retry.until(() -> behind(topic.name(), events) == 0, limit)) {
            return false;
        }
        for (String name :
                KafkaCalls.untilAnswered(() -> log.admin().listTopics().names())) {
            if (name.endsWith("-repartition") && generationOf(name) == latest().number()) {
                var partitions = events.keySet().stream()
                        .map(number -> new TopicPartition(name, number))
                        .toList();
                // Its last offset is a transaction's marker, which a consumer need not commit.
                var ends = Maps.transformValues(log.endOffsets(partitions), end -> end - 1);
                if (!Retry.until(() -> behind(name, ends) == 0, limit.minusNanos(System.nanoTime() - began))) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The number of events that the current generation has yet to fold. */
    public long lag() {
        return behind(log.topics().events().name(), log.endOffsets(log.topics().events()));
    }

    /** Has every instance forget its state and fold all events again. It publishes only where each run ends up. */
    public void replay() {
        Topics topics = log.topics();
        var next = new Generation(
                Math.max(latest().number() + 1, Events.stamp(clock.instant())),
                Stream.of(topics.jobs(), topics.steps(), topics.usage()).collect(toMap(Topic::name, log::endOffsets)));
        Generation.STARTED.append(log, "", next);
        log.flush();
        note(next);
    }

    /** Also the name of its consumer group. */
    public String applicationId() {
        return applicationId(latest().number());
    }

    public String applicationId(long generation) {
        return log.topics().prefix() + "ledger" + (generation == 0 ? "" : "-" + generation);
    }

    /** Of the ledger's own topics, groups and directories. -1 for any other name. */
    long generationOf(String name) {
        var match = Pattern.compile(
                        Pattern.quote(applicationId(0)) + "(?:-(\\d{1,18}))?(?:-[a-z-]+-(?:changelog|repartition))?")
                .matcher(name);
        if (!match.matches()) {
            return -1;
        }
        return match.group(1) == null ? 0 : Long.parseLong(match.group(1));
    }

    private synchronized void note(Generation generation) {
        if (generation.number() > latest.number()) {
            latest = generation;
        }
    }

    private long behind(String topic, Map<Integer, Long> ends) {
        return Position.behind(log.committed(applicationId(), topic), ends);
    }
}
