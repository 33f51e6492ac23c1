package weir.connectors.runtime.retry;

import io.github.bucket4j.Bucket;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.TimeMeter;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/**
 * Spaces calls to an outside service evenly, with no burst after a quiet spell. A slow answer is followed by a rest of
 * twice its length, so that Weir keeps a struggling service busy for a third of the time at most. Thread-safe.
 */
public final class Throttle {
    private static final Duration SLOW_ANSWER = Duration.ofSeconds(1);
    private static final Duration LONGEST_REST = Duration.ofMinutes(1);
    // Waits are cut into naps, because the clock may be a test's and jump.
    private static final Duration LONGEST_NAP = Duration.ofMillis(100);

    private final Rate rate;
    private final Clock clock;
    private final Bucket bucket;
    private Instant restUntil = Instant.EPOCH;
    private Duration rest = Duration.ZERO;
    private long calls;

    public Throttle(Rate rate, Clock clock) {
        this.rate = rate;
        this.clock = clock;
        this.bucket = Bucket.builder()
                .addLimit(limit -> limit.capacity(1).refillGreedy(rate.count(), rate.period()))
                .withCustomTimePrecision(new ClockMeter(clock))
                .build();
    }

    /** Takes a turn and returns zero, or takes none and returns the time until the next. */
    public synchronized Duration tryAcquire() {
        Duration resting = restLeft();
        if (!resting.isZero()) {
            return resting;
        }
        ConsumptionProbe probe = bucket.tryConsumeAndReturnRemaining(1);
        if (!probe.isConsumed()) {
            return Duration.ofNanos(Math.max(1, probe.getNanosToWaitForRefill()));
        }
        calls++;
        return Duration.ZERO;
    }

    /** Sleeps until it has taken a turn. */
    public void acquire() throws InterruptedException {
        for (Duration wait = tryAcquire(); !wait.isZero(); wait = tryAcquire()) {
            TimeUnit.NANOSECONDS.sleep(Math.min(wait.toNanos(), LONGEST_NAP.toNanos()));
        }
    }

    /** Reports how long the service took over the last call. */
    public synchronized void observe(Duration answerTime) {
        Duration twice = answerTime.multipliedBy(2);
        if (answerTime.compareTo(SLOW_ANSWER) < 0) {
            rest = Duration.ZERO;
        } else {
            rest = twice.compareTo(LONGEST_REST) < 0 ? twice : LONGEST_REST;
        }
        restUntil = clock.instant().plus(rest);
    }

    /** For a caller that has its own rule for the rest. */
    public synchronized void restFor(Duration length) {
        rest = length;
        restUntil = clock.instant().plus(rest);
    }

    /** What remains of the rest. A clock that was set back ends it. */
    public synchronized Duration restLeft() {
        Duration left = Duration.between(clock.instant(), restUntil);
        return left.isNegative() || left.compareTo(rest) > 0 ? Duration.ZERO : left;
    }

    public Rate rate() {
        return rate;
    }

    /** The rest that followed the last answer; zero while the service is healthy. */
    public synchronized Duration rest() {
        return rest;
    }

    /** Turns taken so far. */
    public synchronized long calls() {
        return calls;
    }

    private record ClockMeter(Clock clock) implements TimeMeter {
        @Override
        public long currentTimeNanos() {
            Instant now = clock.instant();
            return now.getEpochSecond() * 1_000_000_000L + now.getNano();
        }

        @Override
        public boolean isWallClockBased() {
            return true;
        }
    }
}
