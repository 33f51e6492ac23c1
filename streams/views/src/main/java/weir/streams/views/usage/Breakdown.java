package weir.streams.views.usage;

import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;

/**
 * The usage of a range of whole hours, in groups.
 *
 * @param rows in order of time if they are grouped by it, and then the largest first
 * @param total counts everything once, even where an account's row includes other rows
 * @param notes sentences on what the figures leave out
 */
public record Breakdown(long start, long end, List<Dimension> by, List<Row> rows, Usage total, List<String> notes) {
    /**
     * @param names one for each dimension; empty where it is unknown
     * @param leavesOutChildren accounts below the row's have usage that is not in its total
     */
    public record Row(List<String> names, Usage total, boolean leavesOutChildren) {
        /** For people. A row without names is the total, which says so in its first column. */
        public @Nullable String shownName(int at) {
            if (names.isEmpty()) {
                return at == 0 ? "Total" : null;
            }
            return names.get(at).isEmpty() ? "(unknown)" : names.get(at);
        }
    }

    /** Each account by itself, from the table alone. The range grows outwards to whole hours. */
    public static Breakdown of(
            UsageTable table, long start, long end, List<Dimension> by, ZoneId zone, Predicate<Usage> filter) {
        var groups = new UsageGroups(by, zone, () -> {});
        table.forEach(Hours.down(start), Hours.up(end), usage -> {
            if (filter.test(usage)) {
                groups.add(usage, RunLabels.UNKNOWN, List.of());
            }
        });
        return new Breakdown(Hours.down(start), Hours.up(end), by, groups.rows(Set.of()), groups.total(), List.of());
    }

    public Breakdown noting(String note) {
        return new Breakdown(
                start,
                end,
                by,
                rows,
                total,
                Stream.concat(notes.stream(), Stream.of(note)).toList());
    }
}
