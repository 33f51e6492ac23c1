package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;

/**
 * When the route may be used next, by any of its connections: at an even rate while all is well, and less often while it
 * objects. Each turn must end in {@link #answered} or {@link #pushedBack}. Thread-safe.
 */
final class RouteLimiter {
    // Short, since a temporary refusal may concern one mailbox only.
    private static final Backoff PUSHBACK = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(2));

    private final Rate rate;
    private final Clock clock;
    private final Throttle throttle;
    private final Deque<Instant> finished = new ArrayDeque<>();
    private int inFlight;
    private Instant pausedUntil = Instant.EPOCH;
    private int setbacks;

    RouteLimiter(Rate rate, Clock clock) {
        this.rate = rate;
        this.clock = clock;
        this.throttle = new Throttle(rate, clock);
    }

    /** Takes a turn and returns zero, or returns the time to wait. */
    synchronized Duration tryAcquire() {
        Instant now = clock.instant();
        // Even starts are not enough: a slow message and a quick one arrive closer together than they left.
        finished.removeIf(time -> !time.plus(rate.period()).isAfter(now) || time.isAfter(now));
        Instant next = pausedUntil;
        if (finished.size() + inFlight >= rate.count()) {
            next = Comparators.max(
                    next, requireNonNullElse(finished.peekFirst(), now).plus(rate.period()));
        }
        Duration wait = next.isAfter(now) ? Duration.between(now, next) : throttle.tryAcquire();
        if (wait.isZero()) {
            inFlight++;
        }
        return wait;
    }

    synchronized void answered() {
        setbacks = 0;
        finish();
    }

    synchronized void pushedBack() {
        finish();
        // Refusals of messages that left together are one setback.
        if (!clock.instant().isBefore(pausedUntil)) {
            pausedUntil = clock.instant().plus(PUSHBACK.delay(++setbacks));
        }
    }

    private void finish() {
        inFlight--;
        finished.add(clock.instant());
    }
}
