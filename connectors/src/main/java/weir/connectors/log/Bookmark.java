package weir.connectors.log;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Map;

/** How far one thread has followed a topic, for other threads to wait on. */
public final class Bookmark {
    private Map<Integer, Long> positions;

    public Bookmark(Map<Integer, Long> positions) {
        this.positions = positions;
    }

    public synchronized Map<Integer, Long> positions() {
        return positions;
    }

    public synchronized void advance(Map<Integer, Long> reached) {
        positions = reached;
        notifyAll();
    }

    /** Returns whether the given {@link Log#endOffsets} were reached in time. */
    public synchronized boolean await(Map<Integer, Long> ends, Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        while (ends.entrySet().stream().anyMatch(end -> positions.getOrDefault(end.getKey(), 0L) < end.getValue())) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            NANOSECONDS.timedWait(this, left);
        }
        return true;
    }
}
