package weir.connectors.notify.outbox;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;

/** When the route may be used next: at an even rate while all is well, and less often while it objects. */
final class RouteLimiter {
    // Short, since a temporary refusal may concern one mailbox only.
    private static final Backoff PUSHBACK = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(2));

    private final Rate rate;
    private final Clock clock;
    private final Throttle throttle;
    private final Deque<Instant> finished = new ArrayDeque<>();
    private Instant pausedUntil = Instant.EPOCH;
    private int setbacks;

    RouteLimiter(Rate rate, Clock clock) {
        this.rate = rate;
        this.clock = clock;
        this.throttle = new Throttle(rate, clock);
    }

    /** Takes a turn and returns zero, or returns the time to wait. */
    Duration tryAcquire() {
        Instant now = clock.instant();
        // Even starts are not enough: a slow message and a quick one arrive closer together than they left.
        finished.removeIf(time -> !time.plus(rate.period()).isAfter(now) || time.isAfter(now));
        Instant next = pausedUntil;
        if (finished.size() >= rate.count()
                && finished.getFirst().plus(rate.period()).isAfter(next)) {
            next = finished.getFirst().plus(rate.period());
        }
        return next.isAfter(now) ? Duration.between(now, next) : throttle.tryAcquire();
    }

    void answered() {
        setbacks = 0;
        finished.add(clock.instant());
    }

    void pushedBack() {
        finished.add(clock.instant());
        pausedUntil = clock.instant().plus(PUSHBACK.delay(++setbacks));
    }
}
