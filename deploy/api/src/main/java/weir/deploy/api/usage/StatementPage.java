package weir.deploy.api.usage;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.usage.IssuedStatement.Fact;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.Statement;

/** A statement as a page. Its tables are shown whole, so that it can be printed. */
record StatementPage(PageVisit visit, PagePeriod period, IssuedStatement issued) {
    private static final List<UsageColumn> TILES =
            List.of(UsageColumn.BILLING_HOURS, UsageColumn.CORE_HOURS, UsageColumn.GPU_HOURS, UsageColumn.GB_HOURS);

    record View(
            String title,
            String period,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            List<Fact> facts,
            List<String> notes,
            List<Fact> totals,
            List<PageTable.View> sections,
            String jobs,
            String spreadsheet) {}

    View view() {
        Breakdown items = issued.statement().items();
        if (visit.isDownload()) {
            var facts = new ArrayList<>(issued.heading());
            issued.notes().forEach(note -> facts.add(new Fact("Note", note)));
            visit.show(
                    new PageTable<Fact>("statement", "Statement")
                            .text("label", "Statement of usage", Fact::label)
                            .text("value", issued.period().describe(), Fact::value),
                    facts);
        }
        List<PageTable.View> sections =
                issued.statement().sections().stream().map(this::show).toList();
        if (visit.isDownload()) {
            show(items);
        }
        PageAddress address = visit.address();
        return new View(
                "Statement of usage",
                period.label(),
                visit.chooser(period),
                visit.filters(Lists.transform(Statement.ITEMS, Dimension::parameter)),
                issued.heading(),
                issued.notes(),
                TILES.stream()
                        .map(column -> new Fact(column.title(), Formats.hours(column.of(items.total()))))
                        .toList(),
                sections,
                jobs().toString(),
                address.with(period.parameters()).with("download", "xlsx").toString());
    }

    private PageTable.View show(Breakdown part) {
        Dimension first = part.by().get(0);
        var table = part.by().size() > 1
                ? new PageTable<Breakdown.Row>("items", "Items")
                : new PageTable<Breakdown.Row>(first.parameter(), "By " + words(first));
        for (Dimension dimension : part.by()) {
            int at = part.by().indexOf(dimension);
            table.text(dimension.parameter(), dimension.title(), row -> row.shownName(at));
            if (at == 0) {
                table.link(row -> jobs(dimension, row));
            }
        }
        table.count("runs", UsageColumn.RUNS.title(), row -> UsageColumn.RUNS.of(row.total()));
        for (UsageColumn column : UsageColumn.OF_USAGE) {
            if (column != UsageColumn.RUNS) {
                table.hours(column.toString(), column.title(), row -> column.of(row.total()))
                        .written(row -> figure(column.of(row.total())));
            }
        }
        table.total(new Breakdown.Row(List.of(), part.total(), false));
        return visit.show(visit.isDownload() ? table : table.fixed(), part.rows());
    }

    private JobsLink jobs() {
        Breakdown items = issued.statement().items();
        var charged = new TimeRange(items.start(), items.end());
        JobsLink link = JobsLink.ALL.filteredAs(visit.address());
        return charged.equals(period.range())
                ? link.in(period, JobsLink.During.RAN)
                : link.in(charged, JobsLink.During.RAN);
    }

    private JobsLink jobs(Dimension dimension, Breakdown.Row row) {
        if (row.names().isEmpty()) {
            return jobs();
        }
        JobsLink link = jobs().where(dimension.parameter(), row.names().get(0));
        return dimension == Dimension.ACCOUNT ? link.withChildren(false) : link;
    }

    private static String words(Dimension dimension) {
        return dimension == Dimension.QOS || dimension == Dimension.GPU_TYPE ? dimension.title() : dimension.toString();
    }

    /** A bill keeps its decimals, however large it is. */
    private static String figure(@Nullable Number hours) {
        return hours == null ? Formats.UNKNOWN : String.format(Locale.US, "%,.2f", hours.doubleValue());
    }
}
