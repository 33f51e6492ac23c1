package weir.deploy.replay;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import weir.connectors.log.KafkaLog;
import weir.deploy.processor.Ledger;
import weir.deploy.query.Visibility;
import weir.deploy.service.Service;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.LedgerState;

/** Starts a replay of the ledger and watches it, from any instance. */
final class LedgerReplay {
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
        boolean done = ledger.awaitFolded(Duration.ofMillis(left > 1000 ? 0 : 500)) && hasPublishedEverything();
        if (done) {
            Visibility.await(service);
        }
        return new Progress(done ? 0 : left, done);
    }

    /** Runs are withheld while the events are folded. Each task's own state says when it has let the last one go. */
    private boolean hasPublishedEverything() {
        String application = ledger.applicationId();
        String changelog = application + "-ledger-state-changelog";
        Long stamp =
                com.google.common.primitives.Longs.tryParse(application.substring(application.lastIndexOf('-') + 1));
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
        var states = new HashMap<Integer, LedgerState>();
        try (var consumer = new KafkaConsumer<>(
                settings,
                new ByteArrayDeserializer(),
                StateSerde.of(LedgerState.class).deserializer())) {
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            ends.forEach((partition, end) -> consumer.seek(partition, Math.max(0, end - TAIL)));
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(Duration.ofMillis(50)).forEach(record -> states.put(record.partition(), record.value()));
            }
        }
        return states.size() == partitions.size()
                && states.values().stream()
                        .allMatch(state ->
                                state.getWithheldFrom() == null && (stamp == null || state.getTick() >= stamp));
    }

    private static long sum(Map<Integer, Long> offsets) {
        return offsets.values().stream().mapToLong(Long::longValue).sum();
    }
}
