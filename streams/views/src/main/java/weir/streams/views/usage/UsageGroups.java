package weir.streams.views.usage;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;

/** Sums of usage under their names. */
final class UsageGroups {
    private final List<Dimension> by;
    private final int accountAt;
    private final ZoneId zone;
    private final Runnable beforeRow;
    private final Map<List<String>, Usage> groups = new HashMap<>();
    private final Usage total = new Usage();

    /** @param beforeRow is run before each row is made, and may throw to end the work */
    UsageGroups(List<Dimension> by, ZoneId zone, Runnable beforeRow) {
        this.by = by;
        this.accountAt = by.indexOf(Dimension.ACCOUNT);
        this.zone = zone;
        this.beforeRow = beforeRow;
    }

    /** @param ancestors the accounts whose rows include it too */
    void add(Usage usage, RunLabels labels, List<String> ancestors) {
        UsageTotals.add(total, usage);
        List<String> names =
                by.stream().map(dimension -> dimension.of(usage, labels, zone)).toList();
        addTo(names, usage);
        if (accountAt >= 0) {
            for (String ancestor : ancestors) {
                var above = new ArrayList<>(names);
                above.set(accountAt, ancestor);
                addTo(above, usage);
            }
        }
    }

    Usage total() {
        return total;
    }

    /** @param partial the accounts whose totals leave out some below them */
    List<Breakdown.Row> rows(Set<String> partial) {
        int time = IntStream.range(0, by.size())
                .filter(i -> by.get(i).isTime())
                .findFirst()
                .orElse(-1);
        return groups.entrySet().stream()
                .map(group -> new Breakdown.Row(
                        group.getKey(),
                        group.getValue(),
                        accountAt >= 0 && partial.contains(group.getKey().get(accountAt))))
                .sorted(Comparator.comparing((Breakdown.Row row) ->
                                time < 0 ? "" : row.names().get(time))
                        .thenComparingLong(row -> -row.total().getCoreSeconds())
                        .thenComparing(row -> row.names().toString()))
                .toList();
    }

    private void addTo(List<String> names, Usage usage) {
        Usage sum = groups.computeIfAbsent(names, absent -> {
            beforeRow.run();
            return new Usage();
        });
        UsageTotals.add(sum, usage);
    }
}
