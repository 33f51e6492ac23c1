package weir.deploy.api.usage;

import java.time.ZoneId;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.usage.UsageTable;

/**
 * The usage of a range of whole hours, in groups.
 *
 * @param rows in order of time if they are grouped by it, and then the largest first
 */
public record Breakdown(long start, long end, List<Dimension> by, List<Row> rows, Usage total) {
    private static final long HOUR = 3600;

    /** @param names one for each dimension; empty where it is unknown */
    public record Row(List<String> names, Usage total) {}

    /** The range grows outwards to whole hours. */
    public static Breakdown of(
            UsageTable table, long start, long end, List<Dimension> by, ZoneId zone, Predicate<Usage> filter) {
        return of(table, start, end, by, zone, filter, () -> {});
    }

    /** @param beforeRow is run before each row is made, and may throw to end the work */
    static Breakdown of(
            UsageTable table,
            long start,
            long end,
            List<Dimension> by,
            ZoneId zone,
            Predicate<Usage> filter,
            Runnable beforeRow) {
        long from = Math.floorDiv(start, HOUR) * HOUR;
        long until = Math.floorDiv(end + HOUR - 1, HOUR) * HOUR;
        var groups = new HashMap<List<String>, Usage>();
        table.forEach(from, until, usage -> {
            if (filter.test(usage)) {
                List<String> names =
                        by.stream().map(dimension -> dimension.of(usage, zone)).toList();
                if (!groups.containsKey(names)) {
                    beforeRow.run();
                }
                groups.merge(names, usage, UsageTotals::add);
            }
        });
        var total = new Usage();
        groups.values().forEach(usage -> UsageTotals.add(total, usage));
        List<Row> rows = groups.entrySet().stream()
                .map(group -> new Row(group.getKey(), group.getValue()))
                .sorted(order(by))
                .toList();
        return new Breakdown(from, until, by, rows, total);
    }

    private static Comparator<Row> order(List<Dimension> by) {
        int time = IntStream.range(0, by.size())
                .filter(i -> by.get(i).isTime())
                .findFirst()
                .orElse(-1);
        return Comparator.comparing((Row row) -> time < 0 ? "" : row.names.get(time))
                .thenComparingLong(row -> -row.total.getCoreSeconds())
                .thenComparing(row -> row.names.toString());
    }
}
