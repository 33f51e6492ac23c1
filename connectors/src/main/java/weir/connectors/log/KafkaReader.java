package weir.connectors.log;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/** A consumer outside any group, assigned every partition. */
final class KafkaReader<V> implements Reader<V> {
    private final Intake<V> intake;
    private final List<TopicPartition> partitions;
    private final Map<Integer, Long> positions = new TreeMap<>();

    KafkaReader(Intake<V> intake, List<TopicPartition> partitions, Map<Integer, Long> from) {
        this.intake = intake;
        this.partitions = partitions;
        intake.consumer().assign(partitions);
        for (TopicPartition partition : partitions) {
            long offset = from.getOrDefault(partition.partition(), 0L);
            // Should retention have removed this offset, the consumer goes on from the oldest that is left.
            intake.consumer().seek(partition, offset);
            positions.put(partition.partition(), offset);
        }
    }

    @Override
    public List<Entry<V>> poll(int max, Duration wait) {
        return intake.take(max, wait);
    }

    @Override
    public Map<Integer, Long> positions() {
        for (TopicPartition partition : partitions) {
            intake.position(partition).ifPresent(offset -> positions.put(partition.partition(), offset));
        }
        return Map.copyOf(positions);
    }

    @Override
    public void close() {
        // There is nothing to commit, and a longer limit would be spent waiting for the last fetch.
        intake.close(Duration.ZERO);
    }
}
