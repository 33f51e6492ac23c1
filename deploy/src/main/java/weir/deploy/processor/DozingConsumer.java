package weir.deploy.processor;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;
import weir.connectors.log.KafkaLog;

/**
 * Lets a topology sleep on a quiet cluster. Streams commits and fires timers only between polls, so they must be short
 * while there is work. After a quiet spell they are longer, and a timer may then be 2 s late. A record still ends
 * a poll at once.
 */
final class DozingConsumer extends KafkaConsumer<byte[], byte[]> {
    private static final Duration QUIET_SPELL = Duration.ofSeconds(20);
    private static final Duration DOZE = Duration.ofSeconds(2);

    private long lastWork = System.nanoTime();

    private DozingConsumer(Map<String, Object> config) {
        super(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration wait) {
        // Streams pauses the partitions whose state it is still restoring.
        boolean dozes = !wait.isZero() && System.nanoTime() - lastWork > QUIET_SPELL.toNanos() && paused().isEmpty();
        var records = super.poll(dozes ? DOZE : wait);
        if (!records.isEmpty()) {
            lastWork = System.nanoTime();
        }
        return records;
    }

    @Override
    public void close(CloseOptions options) {
        super.close(options.withTimeout(KafkaLog.TIME_TO_LEAVE));
    }

    /** Kafka's own clients, but for the consumer of the source topics. */
    static final class Supplier implements KafkaClientSupplier {
        @Override
        public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
            return new DozingConsumer(config);
        }

        @Override
        public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
            return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }

        @Override
        public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
            return getRestoreConsumer(config);
        }

        @Override
        public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
            return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        }

        @Override
        public Admin getAdmin(Map<String, Object> config) {
            return Admin.create(config);
        }
    }
}
