package weir.streams.topology.dispatch;

import java.time.Duration;

/**
 * Opens with the first job that ends, and takes in all that follow until it closes. All tasks of a process share one, so
 * that a burst reaches the workers as full batches.
 */
final class BatchWindow {
    private final long length;
    private long closes;

    BatchWindow(Duration length) {
        this.length = length.toMillis();
    }

    /** Returns when the window that is open at this time closes, in epoch milliseconds. */
    synchronized long join(long now) {
        // Or the clock has been set back since it opened.
        if (closes <= now || closes > now + length) {
            closes = now + length;
        }
        return closes;
    }
}
