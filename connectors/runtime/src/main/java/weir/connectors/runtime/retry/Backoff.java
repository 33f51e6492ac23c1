package weir.connectors.runtime.retry;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Delays that double from {@code first} up to {@code longest}. */
public record Backoff(Duration first, Duration longest) {
    /** The wait after so many failures in a row, counting from 1. */
    public Duration delay(int failures) {
        Duration delay = first.multipliedBy(1L << Math.min(Math.max(failures - 1, 0), 30));
        return delay.compareTo(longest) < 0 ? delay : longest;
    }

    /** The same, cut by up to a fifth, so that callers who failed together do not come back together. */
    public Duration jittered(int failures) {
        return delay(failures)
                .multipliedBy(ThreadLocalRandom.current().nextInt(80, 101))
                .dividedBy(100);
    }
}
