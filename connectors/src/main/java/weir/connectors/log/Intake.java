package weir.connectors.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;

/** A consumer with the records it has fetched but not yet handed over. It sets damaged ones aside. */
final class Intake<V> {
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final String topic;
    private final Deserializer<V> deserializer;
    private final Predicate<String> keys;
    private final Log log;
    private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();

    Intake(
            KafkaConsumer<byte[], byte[]> consumer,
            String topic,
            Deserializer<V> deserializer,
            Predicate<String> keys,
            Log log) {
        this.keys = keys;
        this.consumer = consumer;
        this.topic = topic;
        this.deserializer = deserializer;
        this.log = log;
    }

    KafkaConsumer<byte[], byte[]> consumer() {
        return consumer;
    }

    String topic() {
        return topic;
    }

    List<Entry<V>> take(int max, Duration wait) {
        if (fetched.isEmpty()) {
            fetch(wait);
        }
        var entries = new ArrayList<Entry<V>>(Math.min(max, fetched.size()));
        boolean rejected = false;
        while (entries.size() < max && !fetched.isEmpty()) {
            ConsumerRecord<byte[], byte[]> record = fetched.removeFirst();
            try {
                String key = record.key() == null ? "" : new String(record.key(), UTF_8);
                if (keys.test(key)) {
                    entries.add(decode(key, record));
                }
            } catch (SerializationException e) {
                reject(record, e);
                rejected = true;
            }
        }
        if (rejected) {
            log.flush();
        }
        return entries;
    }

    void fetch(Duration wait) {
        consumer.poll(wait).forEach(fetched::add);
    }

    /** The first offset not handed over, or nothing if the consumer has yet to learn where it is. */
    OptionalLong position(TopicPartition partition) {
        for (ConsumerRecord<byte[], byte[]> record : fetched) {
            if (record.partition() == partition.partition()) {
                return OptionalLong.of(record.offset());
            }
        }
        try {
            return OptionalLong.of(consumer.position(partition, Duration.ZERO));
        } catch (RetriableException e) {
            return OptionalLong.empty();
        }
    }

    void forget(TopicPartition partition) {
        fetched.removeIf(record -> record.partition() == partition.partition());
    }

    void close(Duration limit) {
        despiteInterrupt(() -> consumer.close(CloseOptions.timeout(limit)));
    }

    /** Workers commit and close after they were interrupted, which the consumer would refuse. */
    static void despiteInterrupt(Runnable call) {
        boolean interrupted = Thread.interrupted();
        try {
            call.run();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private Entry<V> decode(String key, ConsumerRecord<byte[], byte[]> record) {
        V value = record.value() == null ? null : deserializer.deserialize(topic, record.value());
        return new Entry<>(record.partition(), record.offset(), record.timestamp(), key, value);
    }

    private void reject(ConsumerRecord<byte[], byte[]> record, SerializationException damage) {
        // Each reader of rejected would otherwise add another copy of the damage to it.
        if (!topic.equals(log.topics().rejected().name())) {
            log.reject(
                    topic + "-" + record.partition() + "@" + record.offset(),
                    String.valueOf(damage.getMessage()),
                    record.value());
        }
    }
}
