package weir.streams.views.sizing;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a series of runs needed of one resource, oldest first, and how much will nearly always do. */
final class Needs {
    /** With fewer runs there is no advice. */
    static final int FEWEST_RUNS = 5;

    private static final int LATEST_RUNS = 3;
    private static final double QUANTILE = 0.98;
    private static final double RECENT_QUANTILE = 0.9;
    private static final double HEADROOM = 1.1;
    /** Divided by the number of runs, it is added to the headroom, since the highest of a few is easily passed. */
    private static final double SMALL_SAMPLE_HEADROOM = 2;
    /** A run that was killed needed more than it had, and nobody knows how much more. */
    private static final double KILL_FACTOR = 1.5;

    private static final double KILL_FACTOR_IF_MOST_KILLED = 2;

    private record Need(long amount, boolean killed) {}

    private final List<Need> needs = new ArrayList<>();

    void addUse(@Nullable Long used) {
        if (used != null) {
            needs.add(new Need(used, false));
        }
    }

    void addKill(@Nullable Long limit, @Nullable Long used) {
        if (limit != null || used != null) {
            needs.add(new Need(Math.max(requireNonNullElse(limit, 0L), requireNonNullElse(used, 0L)), true));
        }
    }

    boolean areEnough() {
        return needs.size() >= FEWEST_RUNS;
    }

    /** Sorted. */
    long[] uses() {
        return amounts(false);
    }

    /** The limits at which runs were killed, sorted. */
    long[] kills() {
        return amounts(true);
    }

    /** Needs often grow, so the latest quarter of the runs counts by itself too. */
    double enough() {
        double killFactor = 2 * kills().length > needs.size() ? KILL_FACTOR_IF_MOST_KILLED : KILL_FACTOR;
        double overall = quantile(needs, QUANTILE, killFactor);
        double recent = quantile(needs.subList(needs.size() * 3 / 4, needs.size()), RECENT_QUANTILE, killFactor);
        // Whoever asks just after a kill must not be told to try the same or less.
        double justKilled = needs.subList(Math.max(0, needs.size() - LATEST_RUNS), needs.size()).stream()
                .filter(Need::killed)
                .mapToDouble(need -> need.amount() * killFactor)
                .max()
                .orElse(0);
        return Math.max(justKilled, Math.max(overall, recent));
    }

    /** The next run is one more, which makes the rank that of n + 1. */
    private double quantile(List<Need> some, double share, double killFactor) {
        double headroom = HEADROOM + SMALL_SAMPLE_HEADROOM / needs.size();
        double[] sorted = some.stream()
                .mapToDouble(need -> need.killed() ? need.amount() * killFactor : need.amount() * headroom)
                .sorted()
                .toArray();
        return sorted[Math.min(sorted.length, (int) Math.ceil(share * (sorted.length + 1))) - 1];
    }

    private long[] amounts(boolean killed) {
        return needs.stream()
                .filter(need -> need.killed() == killed)
                .mapToLong(Need::amount)
                .sorted()
                .toArray();
    }
}
