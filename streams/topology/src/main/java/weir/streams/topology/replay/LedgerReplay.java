package weir.streams.topology.replay;

import static java.util.Objects.requireNonNull;

import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Retry;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.LedgerState;
import weir.streams.topology.processor.Generation;
import weir.streams.topology.processor.LedgerControl;

/** Starts a replay of the ledger and watches it, from any instance, and withdraws what it leaves over. */
public record LedgerReplay(LedgerControl ledger, KafkaLog log, Duration retention, Clock clock) {
    private static final Logger logger = LoggerFactory.getLogger(LedgerReplay.class);
    private static final Duration WATCH = Duration.ofMillis(500);
    private static final Duration ANSWER = Duration.ofSeconds(2);
    // Enough to reach back over the markers, and over an aborted transaction, to the last state.
    private static final int TAIL = 200;

    public long events() {

        return Position.behind(
                log.offsets(log.topics().events(), OffsetSpec.earliest()),
                log.endOffsets(log.topics().events()));
    }

    public void start() {
        ledger.replay();
    }

    public ReplayProgress progress() {
        long left = Math.min(ledger.lag(), events());
        long generation = ledger.latest().number();
        boolean done = generation == 0 ? ledger.awaitFolded(WATCH) : isFinished(generation);

        return new ReplayProgress(done ? 0 : left, done);
    }

    /** Sees each replay through. Every processor does, which is harmless, since a tombstone may be repeated. */
    public void finishEach() throws InterruptedException {
        for (long finished = 0; ; Thread.sleep(WATCH.toMillis())) {
            Generation latest = ledger.latest();
            if (latest.number() != finished && (isFinished(latest.number()) || tryToFinish(latest))) {
                finished = latest.number();
            }
        }
    }

    private boolean tryToFinish(Generation generation) {
        while (!ledger.awaitFolded(WATCH) || !hasPublishedEverything(generation)) {
            if (isReplaced(generation)) {
                return false;
            }
            Retry.pause(WATCH);
        }
        // The usage of the last runs may still be on its way. A later replay's progress would say nothing of that.
        if (!ledger.awaitFolded(Duration.ofSeconds(10)) || isReplaced(generation)) {
            return false;
        }
        withdrawLeftovers(generation);
        Generation.FINISHED.append(log, "", generation.number());
        log.flush();
        return true;
    }

    private void withdrawLeftovers(Generation generation) {

        Topics topics = log.topics();
        long now = clock.millis();
        long horizon = now - retention.toMillis();
        // The events do not reach back to the horizon if the retention has been raised.
        long eventsBegin =
                Math.max(horizon, log.firstTimestamps(topics.events()).max().orElse(now));
        int runs = withdraw(generation, topics.jobs(), entry -> entry.timestamp() >= eventsBegin);
        int steps = withdraw(generation, topics.steps(), entry -> entry.timestamp() >= eventsBegin);
        int totals = withdraw(
                generation,
                topics.usage(),
                entry -> entry.timestamp() >= eventsBegin
                        && requireNonNull(entry.value()).getHour() * 1000 >= horizon);
        logger.info(
                "The replay is over. Withdrawn, since it no longer yields them: {} runs, {} steps, {} hourly totals",
                runs,
                steps,
                totals);
    }

    private <V extends SpecificRecord> int withdraw(
            Generation generation, Topic<V> topic, Predicate<TopicRecord<V>> isRebuilt) {
        return Optional.ofNullable(generation.ends().get(topic.name()))
                .map(began -> StaleKeys.withdraw(log, topic, began, isRebuilt))
                .orElse(0);
    }

    private boolean isReplaced(Generation generation) {
        return ledger.latest().number() != generation.number();
    }

    private boolean isFinished(long generation) {
        return Generation.FINISHED.read(log).containsValue(generation);
    }

    /** Runs are withheld while the events are folded. Each task's own state says when it has let the last one go. */
    private boolean hasPublishedEverything(Generation generation) {
        String changelog = ledger.applicationId(generation.number()) + "-ledger-state-changelog";
        List<TopicPartition> partitions = log.partitionsOf(log.topics().events()).stream()
                .map(each -> new TopicPartition(changelog, each.partition()))
                .toList();
        Map<String, Object> settings = log.properties();
        settings.putAll(
                Map.of("isolation.level", "read_committed", "auto.offset.reset", "earliest", "fetch.max.wait.ms", 10));
        settings.put("allow.auto.create.topics", false);
        var states = new HashMap<Integer, LedgerState>();
        try (var consumer = new KafkaConsumer<>(
                settings,
                new ByteArrayDeserializer(),
                StateSerde.of(LedgerState.class).deserializer())) {
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions, ANSWER);
            ends.forEach((partition, end) -> consumer.seek(partition, Math.max(0, end - TAIL)));
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey(), ANSWER) < end.getValue())) {
                if (isReplaced(generation)) {
                    return false;
                }
                consumer.poll(Duration.ofMillis(50)).forEach(record -> states.put(record.partition(), record.value()));
            }
        } catch (TimeoutException e) {
            // A later replay may have deleted the topic.
            return false;
        }
        return states.size() == partitions.size()
                && states.values().stream()
                        .allMatch(state -> state.getWithheldFrom() == null && state.getTick() >= generation.number());
    }
}
