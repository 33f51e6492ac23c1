package weir.deploy.api.queue;

import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageTile;
import weir.deploy.api.layout.PageVisit;
import weir.streams.views.index.TimeRange;
import weir.streams.views.waits.SizeClass;
import weir.streams.views.waits.WaitDimension;
import weir.streams.views.waits.WaitFigure;
import weir.streams.views.waits.WaitTotals;
import weir.streams.views.waits.WaitTotals.Row;

/** {@code /waits}: the time in the queue, in groups that each lead to their runs. */
record WaitsPage(WaitsAnswers answers) {
    private static final int USUAL_DAYS = 30;
    private static final List<String> GROUPINGS =
            List.of("partition", "qos", "size", "gpus", "partition,size", "month", "day", "user", "account");

    private record View(
            String title,
            String summary,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            List<PageTile> tiles,
            List<Choice> groupings,
            PageTable.View table,
            List<String> notes) {}

    Object show(PageVisit visit) {
        PagePeriod period = visit.period(USUAL_DAYS);
        WaitTotals totals =
                answers.of(visit.request(), visit.parameters(Set.of("by")), visit.asked(period), visit.filter());
        return new View(
                "Waits",
                Words.count(totals.total().runs(), "run") + " started " + period.label() + ".",
                visit.chooser(period),
                visit.filters(List.of("user", "account", "partition", "qos", "gpu_type", "wckey", "cluster")),
                totals.rows().isEmpty() ? List.of() : tiles(totals.total()),
                visit.address()
                        .with("sort", null)
                        .choices(
                                "by",
                                GROUPINGS,
                                by -> "by "
                                        + by.replace(",", " and ")
                                                .replace("qos", "QOS")
                                                .replace("gpus", "GPUs")),
                visit.show(table(visit, period, totals), totals.rows()),
                totals.notes());
    }

    private static List<PageTile> tiles(Row total) {
        return Stream.of(WaitFigure.MEDIAN, WaitFigure.P90, WaitFigure.LONGEST)
                .map(figure -> new PageTile(
                        figure.title(),
                        Formats.duration(total.seconds().get(figure)),
                        switch (figure) {
                            case MEDIAN -> "Half of the runs started within this time.";
                            case P90 -> "Nine in ten started within this time.";
                            default -> "No run that started waited longer.";
                        },
                        null,
                        null))
                .toList();
    }

    private static PageTable<Row> table(PageVisit visit, PagePeriod period, WaitTotals totals) {
        var table = new PageTable<Row>("waits", "Time in the queue");
        for (WaitDimension dimension : totals.by()) {
            int at = totals.by().indexOf(dimension);
            table.text(dimension.toString(), dimension.title(), row -> name(row, at));
            if (dimension == WaitDimension.SIZE || dimension == WaitDimension.GPUS) {
                table.rankedBy(row -> row.names().get(at) instanceof SizeClass size ? size.least() : null);
            }
        }
        table.count("runs", "Runs", Row::runs).link(row -> link(visit, period, totals.by(), row));
        for (WaitFigure figure : WaitFigure.values()) {
            table.duration(
                    figure.toString(), figure.title(), row -> row.seconds().get(figure));
        }
        return table.total(totals.total()).whenEmpty("No run started " + period.label() + ".");
    }

    private static String name(Row row, int at) {
        return row.names().isEmpty()
                ? (at == 0 ? "Total" : "all")
                : Objects.toString(row.names().get(at), "(unknown)");
    }

    private static JobsLink link(PageVisit visit, PagePeriod period, List<WaitDimension> by, Row row) {
        JobsLink link = JobsLink.ALL.filteredAs(visit.address()).largestFirst("wait");
        TimeRange range = period.range();
        ZoneId zone = visit.formats().zone();
        for (int at = 0; at < row.names().size(); at++) {
            Object name = row.names().get(at);
            WaitDimension dimension = by.get(at);
            if (name instanceof YearMonth month) {
                range = within(range, month.atDay(1), month.plusMonths(1).atDay(1), zone);
            } else if (name instanceof LocalDate day) {
                range = within(range, day, day.plusDays(1), zone);
            } else if (name instanceof SizeClass size) {
                link = link.sized(dimension == WaitDimension.SIZE ? "cpus" : "gpus", size.least(), size.most());
            } else if (dimension == WaitDimension.SIZE || dimension == WaitDimension.GPUS) {
                link = link.sizeUnknown(dimension == WaitDimension.SIZE ? "cpus" : "gpus");
            } else {
                link = link.where(dimension.toString(), Objects.toString(name, null));
            }
        }
        return range.equals(period.range())
                ? link.in(period, JobsLink.During.STARTED)
                : link.in(range, JobsLink.During.STARTED);
    }

    private static TimeRange within(TimeRange range, LocalDate from, LocalDate until, ZoneId zone) {
        return new TimeRange(
                Math.max(range.start(), from.atStartOfDay(zone).toEpochSecond()),
                Math.min(range.end(), until.atStartOfDay(zone).toEpochSecond()));
    }
}
