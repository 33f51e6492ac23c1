package weir.connectors.relay;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;

/** Logs each kind of trouble once a minute, from a thread of its own, so that a blocked log holds up no message. */
final class ThrottledWarnings {
    private static final Duration QUIET = Duration.ofMinutes(1);

    private final Clock clock;
    private final Map<String, Instant> quietUntil = new HashMap<>();
    private final BlockingQueue<String> lines = new ArrayBlockingQueue<>(32);

    ThrottledWarnings(Clock clock) {
        this.clock = clock;
    }

    synchronized void warn(String kind, String line) {
        var now = clock.instant();
        if (!now.isBefore(quietUntil.getOrDefault(kind, Instant.MIN)) && lines.offer(line)) {
            quietUntil.put(kind, now.plus(QUIET));
        }
    }

    void printUntilInterrupted(Consumer<String> log) throws InterruptedException {
        while (true) {
            log.accept(lines.take());
        }
    }
}
