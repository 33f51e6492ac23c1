package weir.connectors.log;

import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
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
public interface Log {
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
    <V extends SpecificRecord> Inbox<V> inbox(Topic<V> topic, String group);

    /** Follows every partition: from the given offsets, and from the beginning where none is given. */
    default <V extends SpecificRecord> Reader<V> reader(Topic<V> topic, Map<Integer, Long> from) {
        return reader(topic, from, key -> true);
    }

    /** The same, passing over the records of other keys without decoding them. */
    <V extends SpecificRecord> Reader<V> reader(Topic<V> topic, Map<Integer, Long> from, Predicate<String> keys);

    /** By partition, the first offset heard at or after this time, or the end where there is none. */
    Map<Integer, Long> offsetsAt(Topic<?> topic, Instant time);

    /** By partition, the offset that a reader of committed records can reach now. */
    Map<Integer, Long> endOffsets(Topic<?> topic);
}
