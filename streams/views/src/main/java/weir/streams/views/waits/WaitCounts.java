package weir.streams.views.waits;

import static java.util.Objects.requireNonNullElse;

import java.util.NavigableMap;
import java.util.TreeMap;

/** The waits of one class of jobs, counted to within a few percent so that any number of them takes little memory. */
final class WaitCounts {
    private static final int SIGNIFICANT_BITS = 6;
    private static final double TAIL = (100 - StartRange.PERCENT) / 200.0;
    private static final double ROUNDING = 1e-9;

    private static final class Count {
        int started;
        int unstarted;
    }

    private final NavigableMap<Long, Count> byWait = new TreeMap<>();

    /** @param started false if it was cancelled after this long, or still waits */
    void add(long seconds, boolean started) {
        Count count = byWait.computeIfAbsent(seconds / width(seconds) * width(seconds), absent -> new Count());
        count.started += started ? 1 : 0;
        count.unstarted += started ? 0 : 1;
    }

    long startedAfter(long seconds) {
        return byWait.tailMap(seconds, false).values().stream()
                .mapToLong(count -> count.started)
                .sum();
    }

    /**
     * By the method of Kaplan and Meier, in which a job that never started counts for as long as it waited. To leave
     * those out would hide the longest waits, since people give up on them.
     */
    StartRange after(long waited, String similar) {
        NavigableMap<Long, Count> longer = byWait.tailMap(waited, false);
        // The job in question is one more, and may wait longest of all.
        long waiting = 1
                + longer.values().stream()
                        .mapToLong(count -> count.started + count.unstarted)
                        .sum();
        double share = 1;
        Long earliest = null;
        Long median = null;
        Long latest = null;
        for (var entry : longer.entrySet()) {
            share *= 1 - (double) entry.getValue().started / waiting;
            waiting -= entry.getValue().started + entry.getValue().unstarted;
            long left = entry.getKey() - waited;
            // Begin the range one start early, since with few jobs it would otherwise be too narrow.
            if (earliest == null && share * (waiting - 1) < (1 - TAIL) * waiting - ROUNDING) {
                earliest = left;
            }
            if (median == null && share <= 0.5) {
                median = left + width(entry.getKey()) / 2;
            }
            if (share <= TAIL + ROUNDING) {
                latest = left + width(entry.getKey()) - 1;
                break;
            }
        }
        return new StartRange(
                requireNonNullElse(earliest, longer.lastKey() - waited), median, latest, startedAfter(waited), similar);
    }

    private static long width(long seconds) {
        return Math.max(1, Long.highestOneBit(seconds) >> (SIGNIFICANT_BITS - 1));
    }
}
