package weir.connectors.runtime.time;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * The host's time without its steps, so that whatever waits for a time is neither woken early nor kept waiting.
 *
 * <ul>
 *   <li>A step that is undone within a minute never shows.
 *   <li>A step forward that lasts is followed.
 *   <li>It never goes back. After a step back that lasts, it runs at half speed until the host's clock has caught up.
 * </ul>
 */
public final class SteadyClock extends Clock {
    private static final long LASTING = TimeUnit.MINUTES.toNanos(1);
    private static final long BETWEEN_LOOKS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Less than this is taken for the time between reading one clock and the other. */
    private static final long LEAST_STEP = TimeUnit.MILLISECONDS.toNanos(100);

    /** A shorter step back delays what reads the host's clock by too little to matter. */
    private static final long LEAST_STEP_BACK = TimeUnit.SECONDS.toNanos(2);

    /** From the tick {@code since} on, the offset from ticks to the time moves from {@code first} to {@code goal}. */
    private record Course(long since, long first, long goal) {
        long offsetAt(long tick) {
            return Math.max(goal, first - (tick - since) / 2);
        }
    }

    private final Clock host;
    private final LongSupplier ticks;
    private volatile Course course;
    private volatile long lastLook;
    private boolean setBack;
    private long hostOffset;
    private long hostSteppedAt;

    /** @param ticks nanoseconds from any origin, which only ever go on evenly */
    public SteadyClock(Clock host, LongSupplier ticks) {
        this.host = host;
        this.ticks = ticks;
        lastLook = ticks.getAsLong();
        hostSteppedAt = lastLook;
        hostOffset = hostNanos() - lastLook;
        course = new Course(lastLook, hostOffset, hostOffset);
    }

    public static SteadyClock ofHost() {
        return new SteadyClock(Clock.systemDefaultZone(), System::nanoTime);
    }

    @Override
    public Instant instant() {
        return Instant.EPOCH.plusNanos(nanos());
    }

    @Override
    public long millis() {
        return nanos() / 1_000_000;
    }

    /** Whether the host's clock has been set back since the last call, for what reads that clock directly. */
    public synchronized boolean takeStepBack() {
        lookAtHost();
        boolean answer = setBack;
        setBack = false;
        return answer;
    }

    /** How much of a lasting step back is still to be made up for. */
    public Duration lead() {
        long tick = tick();
        Course present = course;
        return Duration.ofNanos(present.offsetAt(tick) - present.goal);
    }

    @Override
    public ZoneId getZone() {
        return host.getZone();
    }

    @Override
    public Clock withZone(ZoneId zone) {
        return ((InstantSource) this::instant).withZone(zone);
    }

    private long nanos() {
        long tick = tick();
        return tick + course.offsetAt(tick);
    }

    private long tick() {
        long tick = ticks.getAsLong();
        if (tick - lastLook >= BETWEEN_LOOKS) {
            lookAtHost();
        }
        return tick;
    }

    private synchronized void lookAtHost() {
        long tick = ticks.getAsLong();
        long offset = hostNanos() - tick;
        lastLook = tick;
        if (ticks.getAsLong() - tick >= LEAST_STEP / 2) {
            // The thread was held up between the two clocks.
            return;
        }
        setBack |= hostOffset - offset >= LEAST_STEP_BACK;
        if (Math.abs(offset - hostOffset) >= LEAST_STEP) {
            hostOffset = offset;
            hostSteppedAt = tick;
        } else if (tick - hostSteppedAt >= LASTING && hostOffset != course.goal) {
            course = new Course(tick, course.offsetAt(tick), hostOffset);
        }
    }

    private long hostNanos() {
        Instant now = host.instant();
        return TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano();
    }
}
