package weir.streams.views.sizing;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.cluster.NodeSizes;
import weir.streams.views.index.TimeRange;

/** Ended runs, gathered by cluster, user and name. */
public final class RunSeries {
    private static final int BYTES_PER_RUN = 200;
    private static final int BYTES_PER_SERIES = 400;

    private final Map<Sizing.Series, List<PastUse>> bySeries = new HashMap<>();

    /**
     * Takes the runs that ended in the period, which come oldest first.
     *
     * @param reserve is told how many more bytes are kept, and may throw to end the work
     */
    public RunSeries(Iterator<Run> runs, TimeRange period, LongConsumer reserve) {
        runs.forEachRemaining(run -> {
            if (Runs.state(run).ended() && period.contains(run.getEndTime())) {
                var series = Sizing.Series.of(run);
                reserve.accept(BYTES_PER_RUN
                        + requireNonNullElse(run.getStatsSummary(), "").length()
                        + (bySeries.containsKey(series)
                                ? 0
                                : BYTES_PER_SERIES
                                        + requireNonNullElse(series.name(), "").length()));
                bySeries.computeIfAbsent(series, absent -> new ArrayList<>(2)).add(PastUse.of(run));
            }
        });
    }

    public int size() {
        return bySeries.size();
    }

    /** The series with the most runs, of those that have at least so many. */
    public List<Sizing> largest(int most, int fewestRuns, NodeSizes sizes) {
        return bySeries.entrySet().stream()
                .filter(series -> series.getValue().size() >= fewestRuns)
                .sorted(Comparator.comparingInt((Map.Entry<Sizing.Series, List<PastUse>> series) ->
                                -series.getValue().size())
                        .thenComparing(series -> series.getKey().toString()))
                .limit(most)
                .map(series -> Sizing.of(series.getKey(), series.getValue(), sizes))
                .toList();
    }
}
