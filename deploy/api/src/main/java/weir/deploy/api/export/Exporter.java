package weir.deploy.api.export;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.ExportEnd;
import weir.schemas.avro.Exported;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Tick;
import weir.schemas.serde.AvroCodec;
import weir.streams.views.alerts.Alerts;

/** Writes the log to a file from which an empty Weir becomes this one. */
final class Exporter {
    private static final int ZSTD_LEVEL = 3;
    private static final int BLOCK_BYTES = 1 << 20;

    private final KafkaLog log;
    private final Topics topics;
    private final DataFileWriter<Exported> file;
    private long records;

    private Exporter(KafkaLog log, DataFileWriter<Exported> file) {
        this.log = log;
        this.topics = log.topics();
        this.file = file;
    }

    static void write(KafkaLog log, PendingMail pending, Instant now, OutputStream out) throws IOException {
        AvroCodec.trustWeirClasses();
        // Not closed on failure, which would end the answer as if it were whole.
        var file = new DataFileWriter<>(new SpecificDatumWriter<>(Exported.class));
        // With checksums, so that a damaged backup is noticed.
        file.setCodec(CodecFactory.zstandardCodec(ZSTD_LEVEL, true))
                .setSyncInterval(BLOCK_BYTES)
                .create(Exported.getClassSchema(), out);
        new Exporter(log, file).copyAll(pending, now);
        file.flush();
    }

    private void copyAll(PendingMail pending, Instant now) {
        Map<Integer, Long> events = log.endOffsets(topics.events());
        // A key that begins with a slash has no cluster: it is about this deployment's own state.
        copy(topics.clusterFacts(), entry -> !entry.key().startsWith("/"));
        // Before the events, so that no running job is met without its warning.
        copy(topics.alerts(), Alerts::isValid);
        // Hours whose events have expired exist nowhere else.
        copy(topics.usage(), entry -> true);
        for (Pass pass : Pass.values()) {
            copy(topics.events(), events, entry -> pass == Pass.of(entry));
        }
        copy(topics.samples(), entry -> true);
        Set<String> withdrawn = withdrawnNodeEvents();
        copy(topics.nodeEvents(), entry -> !withdrawn.contains(entry.key()));
        copy(topics.deliveries(), entry -> true);
        pending.outbox().forEach(this::add);
        pending.requests().forEach(this::add);
        append(new Exported(now.toEpochMilli(), "", new ExportEnd(records)));
    }

    private <V extends SpecificRecord> void copy(Topic<V> topic, Predicate<TopicRecord<V>> wanted) {
        copy(topic, log.endOffsets(topic), wanted);
    }

    private <V extends SpecificRecord> void copy(
            Topic<V> topic, Map<Integer, Long> ends, Predicate<TopicRecord<V>> wanted) {
        boolean keepsTombstones = topic.name().equals(topics.usage().name());
        try (TopicReader<V> reader = log.reader(topic, Map.of())) {
            reader.readUntil(ends, entry -> {
                if (entry.offset() < ends.getOrDefault(entry.partition(), 0L)
                        && (entry.value() != null || keepsTombstones)
                        && wanted.test(entry)) {
                    add(entry);
                }
            });
        }
    }

    /** The file has no tombstones for them, so they would come back as outages that never end. */
    private Set<String> withdrawnNodeEvents() {
        var keys = new HashSet<String>();
        try (var reader = log.reader(topics.nodeEvents(), Map.of())) {
            reader.readUntil(log.endOffsets(topics.nodeEvents()), entry -> {
                if (entry.value() == null) {
                    keys.add(entry.key());
                } else {
                    keys.remove(entry.key());
                }
            });
        }
        return keys;
    }

    private void add(TopicRecord<?> entry) {
        append(new Exported(entry.timestamp(), entry.key(), entry.value()));
        records++;
    }

    private void append(Exported record) {
        try {
            file.append(record);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Answers go before the events that raised the questions. The fold does not mind the order, and a run that is
     * complete and summarised from its first appearance is not looked up, fetched or written back again.
     */
    private enum Pass {
        STATISTICS,
        ACCOUNTING,
        THE_REST;

        static @Nullable Pass of(TopicRecord<Event> entry) {
            Event event = requireNonNull(entry.value());
            Object body = event.getBody();
            // The other Weir has its own ticks. An event about every job is in every partition, and one copy will do.
            if (body instanceof Tick || (event.getJobId() == 0 && entry.partition() != 0)) {
                return null;
            }
            if (body instanceof StatsSummary) {
                return STATISTICS;
            }
            return body instanceof AccountingRow row && row.getSettled() ? ACCOUNTING : THE_REST;
        }
    }
}
