package weir.deploy.api.page;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.JobsLink.During;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.usage.UsageColumn;
import weir.deploy.api.usage.UsageFigure;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Breakdown.Row;
import weir.streams.views.usage.Dimension;

/** The table of the usage page, and where each of its rows leads. */
record UsageRows(PageVisit visit, PagePeriod period, Breakdown breakdown, List<UsageFigure> energy) {

    /** The only row without names. */
    Row total() {
        return new Row(List.of(), breakdown.total(), false);
    }

    JobsLink ran(Row row) {
        return jobs(row, During.RAN);
    }

    JobsLink started(Row row) {
        return jobs(row, During.STARTED);
    }

    PageTable<Row> table() {
        var table = new PageTable<Row>("breakdown", "Usage");
        List<Dimension> by = breakdown.by();
        for (int place = 0; place < by.size(); place++) {
            int at = place;
            table.text(by.get(at).parameter(), by.get(at).title(), row -> row.shownName(at))
                    .link(row -> ran(row).largestFirst("core_hours"));
        }
        Dimension next = next();
        if (next != null) {
            table.note(
                    row -> row.names().isEmpty() ? null : "by " + next,
                    row -> narrowed(row).with("by", next).with("sort", null));
        }
        boolean anyGpus = breakdown.total().getGpuSeconds() > 0;
        long coreSeconds = breakdown.total().getCoreSeconds();
        table.count("runs", "Runs", row -> row.total().getRunsStarted()).link(this::started);
        hours(table, "Core-hours", UsageColumn.CORE_HOURS)
                .note(
                        row -> row.leavesOutChildren() ? "without children" : null,
                        row -> visit.address().with("with_children", true))
                .share(
                        "share",
                        "Share",
                        row -> coreSeconds == 0 ? null : 100.0 * row.total().getCoreSeconds() / coreSeconds);
        hours(table, "Idle core-hours", UsageColumn.IDLE_CORE_HOURS);
        hours(table, "GB-hours", UsageColumn.GB_HOURS);
        hours(table, "GPU-hours", UsageColumn.GPU_HOURS).shownIf(anyGpus);
        hours(table, "Billing-hours", UsageColumn.BILLING_HOURS);
        table.hours("node_hours", "Node-hours", row -> UsageColumn.NODE_HOURS.of(row.total()))
                .onRequest();
        energy.forEach(figure -> table.hours(figure.toString(), figure.title(), row -> figure.of(row.total()))
                .shownIf(figure == UsageColumn.ENERGY_KWH));
        rated(table, "CPU use", UsageColumn.CPU_EFFICIENCY);
        rated(table, "Memory use", UsageColumn.MEMORY_EFFICIENCY);
        rated(table, "GPU use", UsageColumn.GPU_EFFICIENCY).shownIf(anyGpus);
        rated(table, "Time limit used", UsageColumn.TIME_EFFICIENCY).onRequest();
        return table.total(total())
                .usually(by.stream()
                        .filter(Dimension::isTime)
                        .map(Dimension::parameter)
                        .findFirst()
                        .orElse("-core_hours"));
    }

    private PageTable<Row> hours(PageTable<Row> table, String heading, UsageColumn column) {
        return table.hours(column.toString(), heading, row -> column.of(row.total()))
                .link(row -> {
                    Number hours = column.of(row.total());
                    return hours == null || hours.doubleValue() == 0 ? null : ran(row).largestFirst(column.toString());
                });
    }

    private static PageTable<Row> rated(PageTable<Row> table, String heading, UsageColumn column) {
        return table.rated(column.toString(), heading, row -> column.of(row.total()));
    }

    /** What a row can be divided by: its users, or for one user the accounts. */
    private @Nullable Dimension next() {
        return List.of(Dimension.USER, Dimension.ACCOUNT).stream()
                .filter(dimension -> !breakdown.by().contains(dimension))
                .filter(dimension -> visit.filter().names(dimension).size() != 1)
                .filter(dimension ->
                        dimension != Dimension.USER || visit.caller().seesOthers())
                .findFirst()
                .orElse(null);
    }

    private JobsLink jobs(Row row, During during) {
        PageAddress page = narrowed(row);
        return JobsLink.ALL.filteredAs(page).in(page, during);
    }

    /** This page, about nothing but the row. */
    private PageAddress narrowed(Row row) {
        PageAddress page = visit.address();
        TimeRange hours = new TimeRange(breakdown.start(), breakdown.end());
        for (int at = 0; at < row.names().size(); at++) {
            Dimension dimension = breakdown.by().get(at);
            String name = row.names().get(at);
            if (dimension.isTime()) {
                hours = UsageChart.hoursOf(dimension, name, hours, visit.formats());
            } else {
                page = page.where(dimension.parameter(), name);
            }
            if (dimension == Dimension.ACCOUNT && !includesChildren(name)) {
                page = page.with("with_children", null);
            }
        }
        return page.without(PagePeriod.PARAMETERS)
                .with(hours.equals(period.range()) ? period.parameters() : PagePeriod.parameters(hours));
    }

    /** A breakdown adds the children only to an account that the caller named, or sees all of. */
    private boolean includesChildren(String account) {
        Set<String> named = visit.filter().names(Dimension.ACCOUNT);
        return named.contains(account) || visit.caller().seesOthers();
    }
}
