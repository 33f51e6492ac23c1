package weir.streams.views.waits;

import java.util.Arrays;
import java.util.Locale;

/** The figures that describe a group's waits, in seconds. */
public enum WaitFigure {
    MEDIAN("Median", 50),
    P75("75%", 75),
    P90("90%", 90),
    P95("95%", 95),
    P99("99%", 99),
    LONGEST("Longest", 100),
    MEAN("Mean", 0);

    private final String title;
    private final int percent;

    WaitFigure(String title, int percent) {
        this.title = title;
        this.percent = percent;
    }

    public String title() {
        return title;
    }

    /** A percentile is the shortest wait that so many of the runs did not exceed, so it is always a real one. */
    long of(long[] sorted) {
        return this == MEAN
                ? Math.round(Arrays.stream(sorted).average().orElseThrow())
                : sorted[(int) ((percent * (long) sorted.length + 99) / 100) - 1];
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
