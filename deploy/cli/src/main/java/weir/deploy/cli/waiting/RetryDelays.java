package weir.deploy.cli.waiting;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;
import weir.connectors.runtime.retry.Backoff;
import weir.deploy.cli.protocol.WaitDurations;

/** The pause before each new connection, by the number of failures in a row, counting from 1. */
final class RetryDelays {
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(15));
    private static final Duration SHORTEST = Duration.ofMillis(10);

    private RetryDelays() {}

    /** Each is cut by up to half, so that the waiters of a restarted service do not all come back at once. */
    static IntFunction<Duration> exponential(RandomGenerator random) {
        return failures ->
                BACKOFF.delay(failures).multipliedBy(random.nextInt(50, 101)).dividedBy(100);
    }

    /** Reads 1s,5s,30s, of which the last repeats. */
    static IntFunction<Duration> parse(String list) {
        List<Duration> delays = Arrays.stream(list.split(",", -1))
                .map(String::strip)
                .map(WaitDurations::parse)
                .toList();
        if (delays.get(delays.size() - 1).compareTo(SHORTEST) < 0) {
            throw new IllegalArgumentException("the last delay repeats, so it must be 10ms or more");
        }
        return failures -> delays.get(Math.min(failures, delays.size()) - 1);
    }
}
