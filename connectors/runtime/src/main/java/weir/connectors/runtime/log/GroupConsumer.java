package weir.connectors.runtime.log;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.Deserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A member of a consumer group, for one thread. Its entries may be finished in any order.
 *
 * <ul>
 *   <li>An offset is committed only once all entries before it are done and what they caused is in Kafka.
 *   <li>Entries that were not committed come again, here or in another instance.
 *   <li>Records that cannot be read go to rejected and are never seen here.
 * </ul>
 */
public final class GroupConsumer<V> implements AutoCloseable {
    private static final Logger logger = LoggerFactory.getLogger(GroupConsumer.class);
    private static final Duration COMMIT_LIMIT = Duration.ofSeconds(5);

    private final RecordBuffer<V> buffer;
    private final Consumer<byte[], byte[]> consumer;
    private final TopicLog log;
    private final Map<TopicPartition, NavigableSet<Long>> open = new HashMap<>();
    private final Map<TopicPartition, Long> committed = new HashMap<>();
    private Runnable beforeRevoking = () -> {};
    private boolean idling;
    private boolean revoked;
    private boolean closed;

    /** The consumer may be of other brokers than the log's. It must not commit by itself. */
    public GroupConsumer(Consumer<byte[], byte[]> consumer, List<String> topics, Deserializer<V> values, TopicLog log) {
        this.buffer = new RecordBuffer<>(consumer, values, key -> true, log);
        this.consumer = consumer;
        this.log = log;
        consumer.subscribe(topics, new Rebalances());
    }

    /** Up to {@code max} entries, as soon as there is one. Asked for none, it waits without losing its place in the group. */
    public List<TopicRecord<V>> poll(int max, Duration wait) {
        if (max <= 0) {
            idle(wait);
            return List.of();
        }
        List<TopicRecord<V>> entries = buffer.take(max, wait);
        entries.forEach(entry ->
                requireNonNull(open.get(entry.position().topicPartition())).add(entry.offset()));
        return entries;
    }

    /** Call it after appending whatever the entry caused. */
    public void done(Position position) {
        var offsets = open.get(position.topicPartition());
        if (offsets != null) {
            offsets.remove(position.offset());
        }
    }

    /** Entries that were handed over and are not done. */
    public int countOpen() {
        return open.values().stream().mapToInt(Set::size).sum();
    }

    /** Commits up to the oldest open entry. One that fails is made up for by the next, at the cost of repeated work at most. */
    public void commit() {
        var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        open.forEach((partition, mine) -> {
            // The position passes transaction markers and rejected records, which would show as lag for ever.
            long offset = mine.isEmpty() ? buffer.position(partition).orElse(-1) : mine.first();
            if (offset > committed.getOrDefault(partition, -1L)) {
                offsets.put(partition, new OffsetAndMetadata(offset));
            }
        });
        if (offsets.isEmpty()) {
            return;
        }
        log.flush();
        try {
            RecordBuffer.despiteInterrupt(() -> consumer.commitSync(offsets, COMMIT_LIMIT));
            offsets.forEach((partition, offset) -> committed.put(partition, offset.offset()));
        } catch (RetriableException | RebalanceInProgressException | CommitFailedException e) {
            logger.debug("Could not commit {} yet", offsets, e);
        }
    }

    /** The action runs within a poll, before partitions are committed and given up. It replaces any earlier one. */
    public void beforeRevoking(Runnable action) {
        beforeRevoking = action;
    }

    /**
     * Whether partitions were taken away since the last call. If so, drop every entry in hand, but for those of the
     * poll during which it happened.
     */
    public boolean wasRevoked() {
        boolean answer = revoked;
        revoked = false;
        return answer;
    }

    /** Whether everything before the given {@link TopicLog#endOffsets} has been returned, in the partitions that it serves. */
    public boolean hasReached(Map<Integer, Long> ends) {
        return open.keySet().stream()
                .allMatch(each -> buffer.position(each).orElse(0) >= ends.getOrDefault(each.partition(), 0L));
    }

    /** Whether this instance serves any partition now. */
    public boolean isAssigned() {
        return !open.isEmpty();
    }

    /** Commits nothing, since after a failure Kafka may have refused what a finished entry caused. */
    @Override
    public void close() {
        closed = true;
        buffer.close(KafkaLog.TIME_TO_LEAVE);
    }

    private void idle(Duration wait) {
        idling = true;
        consumer.pause(consumer.assignment());
        try {
            buffer.fetch(wait);
        } finally {
            idling = false;
            consumer.resume(consumer.assignment());
        }
    }

    private final class Rebalances implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            partitions.forEach(partition -> open.putIfAbsent(partition, new TreeSet<>()));
            if (idling) {
                consumer.pause(partitions);
            }
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            if (!closed) {
                beforeRevoking.run();
                commit();
            }
            forget(partitions);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            beforeRevoking.run();
            forget(partitions);
        }

        private void forget(Collection<TopicPartition> partitions) {
            revoked = true;
            partitions.forEach(buffer::forget);
            partitions.forEach(open::remove);
            partitions.forEach(committed::remove);
            // The worker drops all it holds, so the partitions that stay start again from their oldest open entry.
            open.forEach((partition, mine) -> {
                if (!mine.isEmpty()) {
                    buffer.forget(partition);
                    consumer.seek(partition, mine.first());
                    mine.clear();
                }
            });
        }
    }
}
