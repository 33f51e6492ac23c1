package weir.connectors.runtime.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;

/** A consumer with the records it has fetched but not yet handed over. It sets damaged ones aside. */
final class RecordBuffer<V> {
    private final Consumer<byte[], byte[]> consumer;

    private final Deserializer<V> deserializer;
    private final Predicate<String> keys;
    private final TopicLog log;
    private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();

    RecordBuffer(
            Consumer<byte[], byte[]> consumer, Deserializer<V> deserializer, Predicate<String> keys, TopicLog log) {
        this.consumer = consumer;
        this.deserializer = deserializer;
        this.keys = keys;
        this.log = log;
    }

    Consumer<byte[], byte[]> consumer() {
        return consumer;
    }

    List<TopicRecord<V>> take(int max, Duration wait) {
        if (fetched.isEmpty()) {
            fetch(wait);
        }
        var entries = new ArrayList<TopicRecord<V>>(Math.min(max, fetched.size()));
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
        // The consumer counts in whole milliseconds, and would spin through the last fraction.
        consumer.poll(wait.plusNanos(999_999).truncatedTo(ChronoUnit.MILLIS)).forEach(fetched::add);
    }

    /** The first offset not handed over, or nothing if the consumer has yet to learn where it is. */
    OptionalLong position(TopicPartition partition) {
        for (ConsumerRecord<byte[], byte[]> record : fetched) {
            if (isIn(partition, record)) {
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
        fetched.removeIf(record -> isIn(partition, record));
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

    private TopicRecord<V> decode(String key, ConsumerRecord<byte[], byte[]> record) {
        V value = record.value() == null ? null : deserializer.deserialize(record.topic(), record.value());
        RecordChecks.check(value);
        return new TopicRecord<>(
                new Position(record.topic(), record.partition(), record.offset()), record.timestamp(), key, value);
    }

    private void reject(ConsumerRecord<byte[], byte[]> record, SerializationException damage) {
        // Each reader of rejected would otherwise add another copy of the damage to it.
        if (!record.topic().equals(log.topics().rejected().name())) {
            log.reject(
                    record.topic() + "-" + record.partition() + "@" + record.offset(),
                    String.valueOf(damage.getMessage()),
                    record.value());
        }
    }

    private static boolean isIn(TopicPartition partition, ConsumerRecord<?, ?> record) {
        return record.partition() == partition.partition() && record.topic().equals(partition.topic());
    }
}
