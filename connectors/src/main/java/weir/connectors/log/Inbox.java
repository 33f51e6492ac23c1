package weir.connectors.log;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A worker's share of a topic, for one thread. Entries that were not committed come again after a restart.
 * Records that cannot be read go to rejected and are never seen here.
 */
public interface Inbox<V> extends AutoCloseable {
    /** Up to {@code max} entries, as soon as there is one; none if {@code wait} passes first. */
    List<Entry<V>> poll(int max, Duration wait);

    /** Marks this entry and all before it in its partition as done. Flush what they caused first. */
    void commit(Entry<V> entry);

    /** Commits everything that {@link #poll} has returned. */
    void commitAll();

    /** Waits without losing the place in the group, which sleeping for minutes would. */
    void idle(Duration duration);

    /**
     * Whether partitions were taken away since the last call. If so, drop every entry in hand: all that were not
     * committed come again, here or in another instance. Ask after {@code poll} and {@code idle}; the entries of a poll
     * during which it happened are good.
     */
    boolean wasRevoked();

    /** Whether everything before the given {@link Log#endOffsets} has been returned, in the partitions that it serves. */
    boolean hasReached(Map<Integer, Long> ends);

    /** The partitions that this instance serves now. */
    Set<Integer> partitions();

    @Override
    void close();
}
