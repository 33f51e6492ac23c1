package weir.connectors.runtime.worker;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topic;

/** Keeps a view in step with a topic, and lets other threads wait until it has caught up. */
public final class TopicFollower<V extends SpecificRecord> {
    private static final int BATCH = 2000;
    private static final Duration POLL = Duration.ofSeconds(1);
    private static final Duration KAFKA_PATIENCE = Duration.ofSeconds(3);

    /** What is made of the records. */
    public interface View<V> {
        /** @param next by partition, the offset to go on from; a view on disk stores it in the same write */
        void apply(List<TopicRecord<V>> entries, Map<Integer, Long> next);
    }

    private final TopicLog log;
    private final Topic<V> topic;
    private final View<V> view;
    // Asked once, since asking waits for Kafka without a limit.
    private final List<TopicPartition> partitions;
    private Map<Integer, Long> positions;

    /** @param from what the view already holds; a partition that is not named is read from its beginning */
    public TopicFollower(TopicLog log, Topic<V> topic, Map<Integer, Long> from, View<V> view) {
        this.log = log;
        this.topic = topic;
        this.view = view;
        this.partitions = log.partitionsOf(topic);
        this.positions = from;
    }

    /** Runs until interrupted. After a failure it goes on from the last batch that the view took. */
    public void run() {
        try (TopicReader<V> reader = log.reader(topic, positions())) {
            while (!Thread.currentThread().isInterrupted()) {
                List<TopicRecord<V>> entries = reader.poll(BATCH, POLL);
                Map<Integer, Long> next = reader.positions();
                if (!next.equals(positions())) {
                    view.apply(entries, next);
                    advance(next);
                }
            }
        }
    }

    public synchronized Map<Integer, Long> positions() {
        return positions;
    }

    /** The offsets not yet in the view, or nothing while Kafka does not answer. */
    public Optional<Long> lag() {
        return log.endsWithin(partitions, IsolationLevel.READ_UNCOMMITTED, KAFKA_PATIENCE)
                .map(ends -> Position.behind(positions(), ends));
    }

    /** Waits until the view shows what was committed before this call. False if the time runs out, as in an outage. */
    public boolean awaitCommitted(Duration limit) throws InterruptedException {
        return await(IsolationLevel.READ_COMMITTED, limit);
    }

    /** The same with open transactions too: a commit can return before its markers have reached every partition. */
    public boolean awaitWritten(Duration limit) throws InterruptedException {
        return await(IsolationLevel.READ_UNCOMMITTED, limit);
    }

    private boolean await(IsolationLevel isolation, Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        Optional<Map<Integer, Long>> ends = log.endsWithin(partitions, isolation, limit);
        return ends.isPresent() && await(ends.get(), deadline);
    }

    private synchronized boolean await(Map<Integer, Long> ends, long deadline) throws InterruptedException {
        while (Position.behind(positions, ends) > 0) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return true;
    }

    private synchronized void advance(Map<Integer, Long> next) {
        positions = next;
        notifyAll();
    }
}
