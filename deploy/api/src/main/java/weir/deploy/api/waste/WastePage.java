package weir.deploy.api.waste;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.Meter;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageTile;
import weir.deploy.api.layout.PageVisit;
import weir.streams.views.waste.Waste;
import weir.streams.views.waste.WasteDimension;
import weir.streams.views.waste.WasteOrder;
import weir.streams.views.waste.WasteTally;
import weir.streams.views.waste.WasteTally.Row;

/** {@code /waste}: the totals of {@code weir waste}, and the worst runs behind them. */
record WastePage(WasteAnswers answers) {
    private static final int WORST_RUNS = 10;
    private static final List<String> GROUPS = List.of("user", "account", "partition", "qos", "cluster");
    private static final List<String> FILTERS =
            List.of("user", "account", "partition", "qos", "gpu_type", "wckey", "cluster");
    private static final Map<String, String> ORDER_LABELS =
            Map.of("gpu", "GPUs first", "cpu", "cores first", "memory", "memory first");

    private record View(
            String title,
            String when,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            List<String> remarks,
            List<PageTile> tiles,
            List<Choice> groups,
            List<Choice> orders,
            PageTable.View table,
            PageTable.@Nullable View worst,
            JobsLink allRuns) {}

    Object show(PageVisit visit) {
        PageAddress address = visit.address();
        PagePeriod period = visit.period(WasteRoutes.USUAL_DAYS);
        List<WasteDimension> by = WasteDimension.parse(address.oneOf("by", GROUPS));
        WasteOrder order = WasteRoutes.order(address.oneOf("worst", WasteRoutes.ORDERS));
        WasteTally groups = WasteAnswers.tally(visit.request(), by, order, Integer.MAX_VALUE);
        WasteTally runs = WasteAnswers.tally(visit.request(), WasteDimension.parse("job"), order, WORST_RUNS);
        List<String> notes = answers.fill(List.of(groups, runs), visit.caller(), visit.asked(period), visit.filter());

        Waste total = groups.total();
        JobsLink ran = JobsLink.ALL.filteredAs(address).in(period, JobsLink.During.RAN);
        PageAddress unsorted = address.with("sort", null);
        return new View(
                visit.whose("Waste"),
                period.label(),
                visit.chooser(period),
                visit.filters(FILTERS),
                notes,
                total.runs() == 0 ? List.of() : tiles(total, ran),
                unsorted.choices("by", GROUPS, name -> "by " + name.replace("qos", "QOS")),
                unsorted.choices("worst", WasteRoutes.ORDERS, name -> ORDER_LABELS.getOrDefault(name, name)),
                visit.show(
                        groupTable(by.get(0), total, address, ran)
                                .whenEmpty("Weir knows no run to show " + period.label() + "."),
                        groups.rows()),
                total.runs() == 0 ? null : visit.show(runTable(total), runs.rows()),
                ran.largestFirst(deciding(order, total).toString()));
    }

    private static PageTable<Row> groupTable(WasteDimension by, Waste total, PageAddress page, JobsLink ran) {
        String key = by.toString();
        Function<Row, String> name = row -> row.names().get(0);
        var all = new Row(List.of("Total"), "", total);
        Function<Row, JobsLink> jobs = row -> row.equals(all) ? ran : ran.where(key, name.apply(row));
        var table = new PageTable<Row>("breakdown", "Waste by " + key)
                .text(key, by.title(), row -> name.apply(row).isEmpty() ? "(unknown)" : name.apply(row))
                .link(row -> row.equals(all) ? null : narrowed(page, by, name.apply(row)))
                .count("runs", "Runs", row -> row.waste().runs())
                .link(jobs);
        for (WasteColumn column : WasteColumn.values()) {
            add(table, column, total).link(row -> {
                Double hours = column.of(row.waste());
                return isUnrated(column) || hours == null || hours == 0
                        ? null
                        : jobs.apply(row).largestFirst(column.toString());
            });
            if (!column.resource().isEmpty()) {
                table.onRequest();
            }
        }
        return table.total(all);
    }

    private PageTable<Row> runTable(Waste total) {
        var table = new PageTable<Row>("worst", "The worst runs")
                .text("job", "Job", row -> row.names().get(0))
                .link(row -> answers.index()
                        .current()
                        .run(row.runKey())
                        .map(JobsLink::of)
                        .orElse(null))
                .note(row -> row.names().get(2))
                .text("user", "User", row -> row.names().get(1));
        Stream.of(WasteColumn.values())
                .filter(column -> !isUnrated(column))
                .forEach(column -> add(table, column, total));
        return table.fixed();
    }

    /** Adds a column, which is hidden if it gives the hours held, or would be zero in every row. */
    private static PageTable<Row> add(PageTable<Row> table, WasteColumn column, Waste total) {
        String key = column.toString();
        boolean empty = key.contains("gpu") && total.gpus().held() == 0;
        boolean allRated = isUnrated(column) && Double.valueOf(0).equals(column.of(total));
        return table.hours(key, label(column), row -> column.of(row.waste()))
                .shownIf(column.resource().isEmpty() && !empty && !allRated);
    }

    /** A user's page has the accounts that they ran under, and any other has its users. */
    private static PageAddress narrowed(PageAddress page, WasteDimension by, String name) {
        return page.where(by.toString(), name)
                .with("by", by == WasteDimension.USER ? "account" : "user")
                .with("sort", null);
    }

    private static List<PageTile> tiles(Waste total, JobsLink ran) {
        var tiles = new ArrayList<PageTile>();
        if (total.gpus().held() > 0) {
            tiles.add(tile(WasteColumn.IDLE_GPU_HOURS, total, total.gpus(), ran));
            tiles.add(tile(WasteColumn.UNUSED_GPU_HOURS, total, total.gpus(), ran));
        }
        tiles.add(tile(WasteColumn.IDLE_CORE_HOURS, total, total.cores(), ran));
        tiles.add(tile(WasteColumn.IDLE_GB_HOURS, total, total.memory(), ran));
        return tiles;
    }

    private static PageTile tile(WasteColumn column, Waste total, Waste.Hours hours, JobsLink ran) {
        Double idle = column.of(total);
        Meter share = Meter.share(idle, hours.rated());
        String detail = hours.rated() == 0
                ? "none of " + Formats.hours(hours.held()) + " is rated"
                : share.text() + " of " + Formats.hours(hours.rated())
                        + (hours.unrated() > 0
                                ? " rated; " + Formats.hours(hours.unrated()) + " more are unrated"
                                : "");
        return new PageTile(label(column), Formats.hours(idle), detail, share, ran.largestFirst(column.toString()));
    }

    private static WasteColumn deciding(WasteOrder order, Waste total) {
        return switch (order) {
            case GPU -> total.gpus().rated() > 0 ? WasteColumn.IDLE_GPU_HOURS : WasteColumn.IDLE_CORE_HOURS;
            case CPU -> WasteColumn.IDLE_CORE_HOURS;
            case MEMORY -> WasteColumn.IDLE_GB_HOURS;
        };
    }

    private static boolean isUnrated(WasteColumn column) {
        return column.title().equals("unrated");
    }

    /** Such as "Idle GPU-hours". */
    private static String label(WasteColumn column) {
        String words = column.toString()
                .replace("gpu", "GPU")
                .replace("gb", "GB")
                .replace("_hours", "-hours")
                .replace('_', ' ');
        return words.substring(0, 1).toUpperCase(Locale.ROOT) + words.substring(1);
    }
}
