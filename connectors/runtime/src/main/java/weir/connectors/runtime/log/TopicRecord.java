package weir.connectors.runtime.log;

import org.jspecify.annotations.Nullable;

/**
 * One record of a topic.
 *
 * @param timestamp when Weir heard it, in epoch milliseconds
 * @param key empty if the record has none
 * @param value null for a tombstone
 */
public record TopicRecord<V>(
        Position position,
        long timestamp,
        String key,
        @Nullable V value) {
    public int partition() {
        return position.partition();
    }

    public long offset() {
        return position.offset();
    }
}
