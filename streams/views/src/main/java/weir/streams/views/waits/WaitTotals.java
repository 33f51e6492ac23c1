package weir.streams.views.waits;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Run;
import weir.streams.views.index.TimeRange;

/**
 * How long the runs that started in a period had waited, in groups. As for sacct's Planned, a wait begins when the
 * run becomes eligible, so time that it was held or waited for a dependency does not count.
 *
 * @param rows in the order of their names
 * @param notes whole sentences on what the figures leave out
 */
public record WaitTotals(List<WaitDimension> by, List<Row> rows, Row total, List<String> notes) {
    /** A wait in its group and in the total, as gathered and as sorted. */
    private static final int BYTES_PER_RUN = 32;

    private static final int BYTES_PER_ROW = 1500;

    /**
     * @param names one for each dimension, as {@link WaitDimension} gives them; none in the total
     * @param seconds empty if no run's wait is known
     */
    public record Row(List<@Nullable Object> names, long runs, Map<WaitFigure, Long> seconds) {}

    private static final class Group {
        final LongStream.Builder waits = LongStream.builder();
        long runs;

        void add(@Nullable Long wait) {
            runs++;
            if (wait != null) {
                waits.add(wait);
            }
        }

        Row row(List<@Nullable Object> names) {
            long[] sorted = waits.build().sorted().toArray();
            var seconds = new EnumMap<WaitFigure, Long>(WaitFigure.class);
            if (sorted.length > 0) {
                Arrays.stream(WaitFigure.values()).forEach(figure -> seconds.put(figure, figure.of(sorted)));
            }
            return new Row(names, runs, seconds);
        }
    }

    /** @param reserve is told how many more bytes are kept, and may throw to end the work */
    public static WaitTotals of(
            Iterator<Run> runs, TimeRange period, List<WaitDimension> by, ZoneId zone, LongConsumer reserve) {
        var groups = new HashMap<List<@Nullable Object>, Group>();
        var total = new Group();
        long unknown = 0;
        long fromSubmission = 0;
        long unstarted = 0;
        while (runs.hasNext()) {
            Run run = runs.next();
            Long start = run.getStartTime();
            if (start == null) {
                unstarted++;
            } else if (period.contains(start)) {
                var names = new ArrayList<@Nullable Object>(by.size());
                by.forEach(dimension -> names.add(dimension.of(run, start, zone)));
                reserve.accept(groups.containsKey(names) ? BYTES_PER_RUN : BYTES_PER_ROW);
                Long since = waitingSince(run);
                Long wait = since == null ? null : Math.max(0, start - since);
                groups.computeIfAbsent(names, absent -> new Group()).add(wait);
                total.add(wait);
                unknown += since == null ? 1 : 0;
                fromSubmission += since != null && run.getEligibleTime() == null ? 1 : 0;
            }
        }
        var notes = new ArrayList<String>();
        if (unstarted > 0) {
            notes.add("Left out: " + Words.count(unstarted, "job")
                    + " that waited in this period without starting, whether cancelled or still in the queue.");
        }
        if (fromSubmission > 0) {
            notes.add("For " + Words.count(fromSubmission, "run")
                    + " with no eligible time, the wait counts from submission.");
        }
        if (unknown > 0) {
            notes.add("The wait of " + Words.count(unknown, "run") + " is not known, and is in none of the times.");
        }
        return new WaitTotals(
                by,
                groups.entrySet().stream()
                        .map(group -> group.getValue().row(group.getKey()))
                        .sorted(WaitTotals::compare)
                        .toList(),
                total.row(List.of()),
                notes);
    }

    /** Null if no source has said when the run entered the queue. */
    static @Nullable Long waitingSince(Run run) {
        return run.getEligibleTime() != null ? run.getEligibleTime() : run.getSubmitTime();
    }

    private static int compare(Row one, Row other) {
        for (int at = 0; at < one.names.size(); at++) {
            Object a = one.names.get(at);
            Object b = other.names.get(at);
            int order;
            if (a == null || b == null) {
                order = Boolean.compare(a == null, b == null);
            } else {
                order = a instanceof SizeClass x && b instanceof SizeClass y
                        ? Long.compare(x.least(), y.least())
                        : a.toString().compareTo(b.toString());
            }
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }
}
