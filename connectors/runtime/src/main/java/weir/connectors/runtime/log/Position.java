package weir.connectors.runtime.log;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Where Kafka stores a record. */
public record Position(String topic, int partition, long offset) {
    /** How many offsets are still to come, summed over the partitions. Transaction markers count as well as records. */
    public static long behind(Map<Integer, Long> reached, Map<Integer, Long> ends) {
        return ends.entrySet().stream()
                .mapToLong(end -> Math.max(0, end.getValue() - reached.getOrDefault(end.getKey(), 0L)))
                .sum();
    }

    TopicPartition topicPartition() {
        return new TopicPartition(topic, partition);
    }
}
