package weir.connectors.runtime.log;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Event;

/**
 * Weir's topics, as connectors see them. Thread-safe.
 *
 * <p>While Kafka is away, calls wait for it. An interrupt ends the wait with an unchecked exception and leaves the
 * thread's flag set.
 */
public interface TopicLog {
    Topics topics();

    /** Queues a record, stamped with the present. A null value is a tombstone. One too large goes to rejected. */
    <V extends SpecificRecord> CompletableFuture<Position> append(Topic<V> topic, String key, @Nullable V value);

    default CompletableFuture<Position> append(Event event) {
        return append(topics().events(), Events.key(event), event);
    }

    /** For an event about no single job, such as a tick or a flush. */
    CompletableFuture<Void> appendToEveryPartition(Event event);

    /** Returns once Kafka has answered for everything appended so far. Throws if it refused a record of this thread's. */
    void flush();

    /** Sets aside input that cannot be read. Like an append, it is safe only after {@link #flush}. */
    void reject(String source, String reason, byte[] content);

    /** Joins a consumer group, whose name is given the topics' prefix. */
    <V extends SpecificRecord> GroupConsumer<V> join(Topic<V> topic, String group);

    /** Follows every partition: from the given offsets, and from the beginning where none is given. */
    default <V extends SpecificRecord> TopicReader<V> reader(Topic<V> topic, Map<Integer, Long> from) {
        return reader(topic, from, key -> true);
    }

    /** The same, passing over the records of other keys without decoding them. */
    <V extends SpecificRecord> TopicReader<V> reader(Topic<V> topic, Map<Integer, Long> from, Predicate<String> keys);

    /** By partition, the first offset heard at or after this time, or the end where there is none. */
    Map<Integer, Long> offsetsAt(Topic<?> topic, Instant time);

    /** By partition, the offset that a reader of committed records can reach now. */
    Map<Integer, Long> endOffsets(Topic<?> topic);

    /** Where the partitions of one topic end, or nothing if Kafka does not say within the limit. */
    Optional<Map<Integer, Long>> endsWithin(List<TopicPartition> partitions, IsolationLevel isolation, Duration limit);

    List<TopicPartition> partitionsOf(Topic<?> topic);
}
