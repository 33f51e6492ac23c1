package weir.connectors.runtime.log;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Reads the committed records of a whole topic, for one thread, and remembers nothing in Kafka. */
public final class TopicReader<V> implements AutoCloseable {
    private final RecordBuffer<V> buffer;
    private final List<TopicPartition> partitions;
    private final Map<Integer, Long> positions = new TreeMap<>();

    TopicReader(RecordBuffer<V> buffer, List<TopicPartition> partitions, Map<Integer, Long> from) {
        this.buffer = buffer;
        this.partitions = partitions;
        buffer.consumer().assign(partitions);
        for (TopicPartition partition : partitions) {
            long offset = from.getOrDefault(partition.partition(), 0L);
            // Should retention have removed this offset, the consumer goes on from the oldest that is left.
            buffer.consumer().seek(partition, offset);
            positions.put(partition.partition(), offset);
        }
    }

    /** Up to {@code max} entries, as soon as there is one; none if {@code wait} passes first. */
    public List<TopicRecord<V>> poll(int max, Duration wait) {
        return buffer.take(max, wait);
    }

    /**
     * By partition, the offset to go on from. It moves past transaction markers and unreadable records, even in a poll
     * that returns nothing.
     */
    public Map<Integer, Long> positions() {
        for (TopicPartition partition : partitions) {
            buffer.position(partition).ifPresent(offset -> positions.put(partition.partition(), offset));
        }
        return Map.copyOf(positions);
    }

    /** Hands over every entry up to the given offsets, and perhaps some beyond. */
    public void readUntil(Map<Integer, Long> ends, Consumer<TopicRecord<V>> sink) {
        while (Position.behind(positions(), ends) > 0) {
            poll(1000, Duration.ofMillis(50)).forEach(sink);
        }
    }

    @Override
    public void close() {
        // There is nothing to commit, and a longer limit would be spent waiting for the last fetch.
        buffer.close(Duration.ZERO);
    }
}
