package weir.streams.views.usage;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;

/**
 * One total of usage, divided in several ways. The lines of each section add up to it.
 *
 * @param items the same by all the dimensions at once
 * @param sections each by one dimension, with the largest billing first
 */
public record Statement(Breakdown items, List<Breakdown> sections, List<String> notes) {
    public static final List<Dimension> ITEMS = List.of(
            Dimension.CLUSTER,
            Dimension.ACCOUNT,
            Dimension.USER,
            Dimension.PARTITION,
            Dimension.QOS,
            Dimension.GPU_TYPE,
            Dimension.WCKEY);

    /** @param items by {@link #ITEMS}, with each account by itself */
    public static Statement of(Breakdown items) {
        List<Breakdown> sections = ITEMS.stream()
                .map(dimension -> section(items, dimension))
                .filter(Statement::saysSomething)
                .toList();
        var notes = new ArrayList<>(items.notes());
        long unbilled = items.rows().stream()
                .filter(row -> row.total().getBillingSeconds() == 0)
                .mapToLong(row -> row.total().getCoreSeconds())
                .sum();
        if (unbilled > 0) {
            notes.add(String.format(
                    Locale.ROOT,
                    "Slurm recorded no billing for at least %,.2f core-hours, which add no billing-hours.",
                    (double) unbilled / Hours.SECONDS));
        }
        return new Statement(items, sections, notes);
    }

    public Usage total() {
        return items.total();
    }

    private static Breakdown section(Breakdown items, Dimension dimension) {
        int at = items.by().indexOf(dimension);
        Map<String, Usage> sums = new TreeMap<>();
        for (Breakdown.Row item : items.rows()) {
            UsageTotals.add(sums.computeIfAbsent(item.names().get(at), name -> new Usage()), item.total());
        }
        List<Breakdown.Row> rows = sums.entrySet().stream()
                .map(sum -> new Breakdown.Row(List.of(sum.getKey()), sum.getValue(), false))
                .sorted(Comparator.comparingLong(
                                (Breakdown.Row row) -> -row.total().getBillingSeconds())
                        .thenComparingLong(row -> -row.total().getCoreSeconds()))
                .toList();
        return new Breakdown(items.start(), items.end(), List.of(dimension), rows, items.total(), List.of());
    }

    /** A site without GPUs or wckeys, or with one cluster, needs no section for them. */
    private static boolean saysSomething(Breakdown section) {
        return section.by().contains(Dimension.CLUSTER)
                ? section.rows().size() > 1
                : section.rows().stream().map(row -> row.names().get(0)).anyMatch(name -> !name.equals(RunLabels.NONE));
    }
}
