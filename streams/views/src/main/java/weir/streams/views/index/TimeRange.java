package weir.streams.views.index;

import java.time.Instant;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** A span of epoch seconds that includes its start and not its end. */
public record TimeRange(long start, long end) {
    public static final TimeRange ALWAYS = new TimeRange(0, Long.MAX_VALUE);

    /** Fills in what the user left out as sacct does, which depends on whether jobs or states were asked for. */
    public static TimeRange of(
            @Nullable Long start, @Nullable Long end, boolean byJob, boolean byState, long now, ZoneId zone) {
        long from;
        if (start != null) {
            from = start;
        } else if (byJob) {
            from = 0;
        } else if (byState) {
            from = now;
        } else {
            from = Instant.ofEpochSecond(now)
                    .atZone(zone)
                    .toLocalDate()
                    .atStartOfDay(zone)
                    .toEpochSecond();
        }
        if (end == null && start == null && byJob) {
            // sacct ends this window now. A controller whose clock is ahead must not hide a job asked for by id.
            return ALWAYS;
        }
        long until = end != null ? end : byState && from != 0 ? from : now;
        return new TimeRange(from, until == from || until == now ? until + 1 : until);
    }

    /** False for a time that is unknown. */
    public boolean contains(@Nullable Long time) {
        return time != null && time >= start && time < end;
    }
}
