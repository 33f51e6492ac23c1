package weir.streams.topology.processor;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.KafkaClientSupplier;

/**
 * Kafka's usual clients, with a way to end a poll that was under way when the host's clock was set back. It would last
 * as long as the step, and its application could not close.
 */
final class StreamsClients implements KafkaClientSupplier {
    private final List<Wakeable> consumers = new CopyOnWriteArrayList<>();

    void endStuckPolls() {
        consumers.stream()
                .filter(each -> each.pollBegan > Time.SYSTEM.milliseconds())
                .forEach(Wakeable::wakeup);
    }

    @Override
    public Admin getAdmin(Map<String, Object> config) {
        return Admin.create(config);
    }

    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
        var consumer = new Wakeable(config);
        consumers.add(consumer);
        return consumer;
    }

    @Override
    public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
        return getConsumer(config);
    }

    @Override
    public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
        return getConsumer(config);
    }

    private static final class Wakeable extends KafkaConsumer<byte[], byte[]> {
        /** By the host's clock, and 0 between polls. */
        private volatile long pollBegan;

        Wakeable(Map<String, Object> config) {
            super(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }

        @Override
        public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
            pollBegan = Time.SYSTEM.milliseconds();
            try {
                return super.poll(timeout);
            } catch (WakeupException e) {
                return ConsumerRecords.empty();
            } finally {
                pollBegan = 0;
            }
        }
    }
}
