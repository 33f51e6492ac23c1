package weir.connectors.sinks.connect;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.worker.BatchHandler;
import weir.connectors.runtime.worker.BatchQueue;
import weir.connectors.runtime.worker.BatchWorker;
import weir.schemas.ReceiptKeys;
import weir.schemas.Topic;
import weir.schemas.avro.Delivery;

/** Copies a public topic as JSON with schemas, which any Kafka Connect worker reads without Confluent's converter. */
public final class ConnectSink {
    /** The copy of deliveries that is keyed by receipt_key, and so keeps each recipient of a message. */
    static final String RECEIPTS = "receipts";

    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));
    private static final int BATCH = 2000;

    private final KafkaLog log;
    private final Topic<?> source;
    private final boolean byReceipt;
    private final NewTopic target;
    private final Upstream upstream;
    private final Clock clock;

    public ConnectSink(String table, KafkaLog log, int replicationFactor, Clock clock, Monitoring monitoring) {
        String prefix = log.topics().prefix();
        this.log = log;
        this.byReceipt = table.equals(RECEIPTS);
        String original = prefix + (byReceipt ? "deliveries" : table);
        this.source = log.topics().all().stream()
                .filter(topic -> topic.name().equals(original))
                .findFirst()
                .orElseThrow();
        this.target = new NewTopic(prefix + "json." + table, 1, (short) replicationFactor)
                .configs(Map.of(
                        "cleanup.policy",
                        "compact",
                        "delete.retention.ms",
                        Long.toString(Duration.ofDays(30).toMillis())));
        this.upstream = monitoring.upstream("connect-" + table, BACKOFF);
        this.clock = clock;
    }

    /** Also the name of its consumer group. */
    public String name() {
        return upstream.name();
    }

    public void run() {
        KafkaCalls.createTopics(log.admin(), List.of(target));
        copy(source);
    }

    private <V extends SpecificRecord> void copy(Topic<V> topic) {
        Map<String, Object> properties = log.properties();
        // Every record repeats its schema, so a large batch shrinks to a small part of its size.
        properties.putIfAbsent(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
        properties.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, 128 * 1024);
        var producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
        // The first field of each public record holds its key.
        var envelope = new Envelope(
                topic.schema(),
                byReceipt ? "receipt_key" : topic.schema().getFields().get(0).name());
        try {
            new BatchWorker<>(
                            () -> log.join(topic, name()),
                            consumer -> new Handler<>(
                                    consumer, producer, envelope, byReceipt, target.name(), log, new BatchQueue<>()),
                            upstream,
                            clock)
                    .run();
        } finally {
            // What was not acknowledged was not committed either, and comes again.
            producer.close(Duration.ZERO);
        }
    }

    private record Handler<V extends SpecificRecord>(
            GroupConsumer<V> consumer,
            Producer<byte[], byte[]> producer,
            Envelope envelope,
            boolean byReceipt,
            String target,
            KafkaLog log,
            BatchQueue<TopicRecord<V>> batches)
            implements BatchHandler<V> {
        @Override
        public int room() {
            return batches.isEmpty() ? BATCH : 0;
        }

        @Override
        public void add(List<TopicRecord<V>> entries) {
            batches.add(entries);
        }

        @Override
        public boolean isReady() {
            return !batches.isEmpty();
        }

        @Override
        public boolean serve() throws IOException, InterruptedException {
            batches.serveFirst(this::send, entry -> false);
            return true;
        }

        private void send(List<TopicRecord<V>> batch) throws IOException, InterruptedException {
            var sent = new ArrayList<Future<?>>();
            for (TopicRecord<V> entry : batch) {
                V value = entry.value();
                String key = entry.key();
                if (value instanceof Delivery receipt) {
                    receipt.setReceiptKey(ReceiptKeys.of(receipt));
                    key = byReceipt ? ReceiptKeys.of(receipt) : key;
                }
                byte[] keyJson = envelope.key(key);
                byte[] json = value == null ? null : envelope.value(value);
                int size = keyJson.length + (json == null ? 0 : json.length);
                if (size > KafkaLog.MAX_VALUE_BYTES) {
                    // Kafka would refuse it for ever, and nothing behind it would be copied.
                    log.reject(
                            target + " key " + PlainText.excerpt(key, 200),
                            "as JSON it has " + size + " bytes, and the limit is " + KafkaLog.MAX_VALUE_BYTES,
                            new byte[0]);
                } else {
                    sent.add(producer.send(new ProducerRecord<>(target, keyJson, json)));
                }
            }
            try {
                for (Future<?> acknowledgement : sent) {
                    acknowledgement.get();
                }
            } catch (ExecutionException e) {
                throw new IOException(Causes.of(e), e);
            }
            batch.forEach(entry -> consumer.done(entry.position()));
        }
    }
}
