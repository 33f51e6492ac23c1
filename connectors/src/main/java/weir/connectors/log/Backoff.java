package weir.connectors.log;

import java.time.Duration;

/** Delays that double from {@code first} up to {@code longest}. */
public record Backoff(Duration first, Duration longest) {
    /** The wait after so many failures in a row, counting from 1. */
    public Duration delay(int failures) {
        Duration delay = first.multipliedBy(1L << Math.min(Math.max(failures - 1, 0), 30));
        return delay.compareTo(longest) < 0 ? delay : longest;
    }
}
