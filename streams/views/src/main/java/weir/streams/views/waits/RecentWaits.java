package weir.streams.views.waits;

import org.jspecify.annotations.Nullable;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;

/** The history of the last 30 days. A large one is kept for some minutes, since whoever watches the queue asks often. */
public final class RecentWaits {
    public static final int DAYS = 30;
    private static final long KEPT_SECONDS = 300;
    private static final long RUNS_WORTH_KEEPING = 20_000;

    private @Nullable WaitHistory kept;
    private long readAt;

    public synchronized WaitHistory of(RunIndex index, long now) {
        if (kept == null || kept.runsRead() < RUNS_WORTH_KEEPING || Math.abs(now - readAt) > KEPT_SECONDS) {
            kept = read(index, new TimeRange(Math.max(0, now - DAYS * 86_400L), now), now);
            readAt = now;
        }
        return kept;
    }

    public static WaitHistory read(RunIndex index, TimeRange period, long now) {
        return WaitHistory.of(index.query(RunQuery.during(period)), period, now);
    }
}
