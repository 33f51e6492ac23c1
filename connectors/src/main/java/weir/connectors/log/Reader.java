package weir.connectors.log;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Follows the committed records of a whole topic, for one thread, and remembers nothing in Kafka. */
public interface Reader<V> extends AutoCloseable {
    /** Up to {@code max} entries, as soon as there is one; none if {@code wait} passes first. */
    List<Entry<V>> poll(int max, Duration wait);

    /**
     * By partition, the offset to go on from. It moves past transaction markers and unreadable records, even in a poll
     * that returns nothing.
     */
    Map<Integer, Long> positions();

    /** Whether everything before the given {@link Log#endOffsets} has been returned. */
    default boolean hasReached(Map<Integer, Long> ends) {
        Map<Integer, Long> positions = positions();
        return ends.entrySet().stream().allMatch(end -> positions.getOrDefault(end.getKey(), 0L) >= end.getValue());
    }

    /** Hands over every entry up to the given offsets, and perhaps some beyond. */
    default void readUntil(Map<Integer, Long> ends, Consumer<Entry<V>> sink) {
        while (!hasReached(ends)) {
            poll(1000, Duration.ofMillis(50)).forEach(sink);
        }
    }

    @Override
    void close();
}
