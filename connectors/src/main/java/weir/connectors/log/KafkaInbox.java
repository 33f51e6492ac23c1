package weir.connectors.log;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A member of a consumer group that commits only what its worker has finished. */
final class KafkaInbox<V> implements Inbox<V> {
    private static final Logger log = LoggerFactory.getLogger(KafkaInbox.class);
    private static final Duration COMMIT_LIMIT = Duration.ofSeconds(5);

    private final Intake<V> intake;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<TopicPartition, Progress> progress = new HashMap<>();
    private boolean idling;
    private boolean revoked;

    KafkaInbox(Intake<V> intake) {
        this.intake = intake;
        this.consumer = intake.consumer();
        consumer.subscribe(List.of(intake.topic()), new Rebalances());
    }

    @Override
    public List<Entry<V>> poll(int max, Duration wait) {
        List<Entry<V>> entries = intake.take(max, wait);
        for (Entry<V> entry : entries) {
            Progress mine = requireNonNull(progress.get(new TopicPartition(intake.topic(), entry.partition())));
            if (mine.isSettled()) {
                mine.done = entry.offset();
            }
            mine.handedOver = entry.offset() + 1;
        }
        if (entries.isEmpty()) {
            store();
        }
        return entries;
    }

    @Override
    public void commit(Entry<V> entry) {
        Progress mine = progress.get(new TopicPartition(intake.topic(), entry.partition()));
        if (mine != null && entry.offset() < mine.handedOver) {
            mine.done = Math.max(mine.done, entry.offset() + 1);
            Intake.despiteInterrupt(this::store);
        }
    }

    @Override
    public void commitAll() {
        progress.values().forEach(mine -> mine.done = Math.max(mine.done, mine.handedOver));
        Intake.despiteInterrupt(this::store);
    }

    @Override
    public void idle(Duration duration) {
        long deadline = System.nanoTime() + duration.toNanos();
        idling = true;
        consumer.pause(consumer.assignment());
        try {
            for (long left = duration.toNanos(); left > 0; left = deadline - System.nanoTime()) {
                // The consumer counts in whole milliseconds, and would spin through the last fraction.
                intake.fetch(Duration.ofMillis(left / 1_000_000 + 1));
            }
        } finally {
            idling = false;
            consumer.resume(consumer.assignment());
        }
    }

    @Override
    public boolean wasRevoked() {
        boolean answer = revoked;
        revoked = false;
        return answer;
    }

    @Override
    public boolean hasReached(Map<Integer, Long> ends) {
        return progress.keySet().stream()
                .allMatch(each -> intake.position(each).orElse(0) >= ends.getOrDefault(each.partition(), 0L));
    }

    @Override
    public Set<Integer> partitions() {
        return progress.keySet().stream().map(TopicPartition::partition).collect(toSet());
    }

    @Override
    public void close() {
        try {
            Intake.despiteInterrupt(this::store);
        } finally {
            intake.close(KafkaLog.TIME_TO_LEAVE);
        }
    }

    /** A commit that fails is tried again with the next, so an outage costs at most repeated work. */
    private void store() {
        var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        progress.forEach((partition, mine) -> {
            if (mine.isSettled()) {
                // Passes transaction markers and rejected records, which would show as lag for ever.
                intake.position(partition).ifPresent(position -> mine.done = Math.max(mine.done, position));
            }
            if (mine.done > mine.stored) {
                offsets.put(partition, new OffsetAndMetadata(mine.done));
            }
        });
        if (offsets.isEmpty()) {
            return;
        }
        try {
            consumer.commitSync(offsets, COMMIT_LIMIT);
            offsets.forEach((partition, offset) -> requireNonNull(progress.get(partition)).stored = offset.offset());
        } catch (RetriableException | RebalanceInProgressException | CommitFailedException e) {
            log.debug("Could not commit {} yet", offsets, e);
        }
    }

    /** Offsets within one partition, each the first beyond what its name says; -1 until known. */
    private static final class Progress {
        long handedOver = -1;
        long done = -1;
        long stored = -1;

        boolean isSettled() {
            return done >= handedOver;
        }
    }

    private final class Rebalances implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            partitions.forEach(partition -> progress.putIfAbsent(partition, new Progress()));
            if (idling) {
                consumer.pause(partitions);
            }
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            store();
            onPartitionsLost(partitions);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            revoked = true;
            partitions.forEach(intake::forget);
            partitions.forEach(progress::remove);
            // The worker drops all it holds, so the partitions that stay start again from their last commit.
            progress.forEach((partition, mine) -> {
                if (!mine.isSettled()) {
                    intake.forget(partition);
                    consumer.seek(partition, mine.done);
                    mine.handedOver = mine.done;
                }
            });
        }
    }
}
