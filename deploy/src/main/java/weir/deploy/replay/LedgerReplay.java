package weir.deploy.replay;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Entry;
import weir.connectors.log.KafkaAnswers;
import weir.connectors.log.KafkaLog;
import weir.connectors.log.Reader;
import weir.deploy.processor.Ledger;
import weir.deploy.query.Visibility;
import weir.deploy.service.Service;
import weir.deploy.service.ServiceSettings;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.ClusterFact;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.LedgerState;

/** Starts a replay of the ledger and watches it, from any instance, and withdraws what it leaves over. */
final class LedgerReplay {
    private static final Logger logger = LoggerFactory.getLogger(LedgerReplay.class);
    private static final String FINISHED_KEY = "/replay";
    private static final String GENERATION = "generation";
    private static final Duration WATCH = Duration.ofMillis(500);
    private static final Duration ANSWER = Duration.ofSeconds(2);
    // Enough to reach back over the markers, and over an aborted transaction, to the last state.
    private static final int TAIL = 200;

    private final Service service;
    private final Ledger ledger;

    LedgerReplay(Service service, Ledger ledger) {
        this.service = service;
        this.ledger = ledger;
    }

    long events() {
        KafkaLog log = service.kafka().log();
        return sum(log.endOffsets(log.topics().events()))
                - sum(log.offsets(log.topics().events(), OffsetSpec.earliest()));
    }

    void start() {
        ledger.replay();
    }

    Progress progress() throws InterruptedException {
        long left = Math.min(ledger.lag(), events());
        long generation = ledger.latest().number();
        boolean done = generation == 0 ? ledger.awaitFolded(WATCH) : isFinished(generation);
        if (done) {
            Visibility.await(service);
        }
        return new Progress(done ? 0 : left, done);
    }

    /** Sees each replay through. Every processor does, which is harmless, since a tombstone may be repeated. */
    void finishEach() throws InterruptedException {
        for (long finished = 0; ; Thread.sleep(WATCH.toMillis())) {
            Ledger.Generation latest = ledger.latest();
            if (latest.number() != finished && (isFinished(latest.number()) || tryToFinish(latest))) {
                finished = latest.number();
            }
        }
    }

    private boolean tryToFinish(Ledger.Generation generation) {
        while (!ledger.awaitFolded(WATCH) || !hasPublishedEverything(generation)) {
            if (isReplaced(generation)) {
                return false;
            }
            KafkaAnswers.pause(WATCH);
        }
        // The usage of the last runs may still be on its way. A later replay's progress would say nothing of that.
        if (!ledger.awaitFolded(Duration.ofSeconds(10)) || isReplaced(generation)) {
            return false;
        }
        withdrawLeftovers(generation);
        var fact = new ClusterFact("", "replay", Map.of(GENERATION, Long.toString(generation.number())));
        service.log().append(service.topics().clusterFacts(), FINISHED_KEY, fact);
        service.log().flush();
        return true;
    }

    private void withdrawLeftovers(Ledger.Generation generation) {
        KafkaLog log = service.kafka().log();
        Topics topics = log.topics();
        long now = service.clock().millis();
        long horizon = now - service.config().get(ServiceSettings.RETENTION).toMillis();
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
            Ledger.Generation generation, Topic<V> topic, Predicate<Entry<V>> isRebuilt) {
        return generation
                .beginningIn(topic)
                .map(began -> Leftovers.withdraw(service.kafka().log(), topic, began, isRebuilt))
                .orElse(0);
    }

    private boolean isReplaced(Ledger.Generation generation) {
        return ledger.latest().number() != generation.number();
    }

    private boolean isFinished(long generation) {
        var topic = service.topics().clusterFacts();
        var finished = new HashSet<String>();
        try (Reader<ClusterFact> reader = service.log().reader(topic, Map.of(), FINISHED_KEY::equals)) {
            reader.readUntil(
                    service.log().endOffsets(topic),
                    entry -> finished.addAll(
                            requireNonNull(entry.value()).getNames().values()));
        }
        return finished.contains(Long.toString(generation));
    }

    /** Runs are withheld while the events are folded. Each task's own state says when it has let the last one go. */
    private boolean hasPublishedEverything(Ledger.Generation generation) {
        String changelog = ledger.applicationId(generation.number()) + "-ledger-state-changelog";
        List<TopicPartition> partitions = service
                .kafka()
                .log()
                .partitionsOf(service.topics().events())
                .stream()
                .map(each -> new TopicPartition(changelog, each.partition()))
                .toList();
        Map<String, Object> settings = service.kafkaProperties();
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

    private static long sum(Map<Integer, Long> offsets) {
        return offsets.values().stream().mapToLong(Long::longValue).sum();
    }
}
