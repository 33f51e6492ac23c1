package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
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
import weir.deploy.api.usage.UsageAnswers;
import weir.deploy.api.usage.UsageColumn;
import weir.deploy.api.usage.UsageEnergy;
import weir.schemas.avro.Usage;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;

/** {@code /usage}: the totals of {@code weir usage} and {@code weir efficiency}, each with the way to its jobs. */
record UsagePage(UsageAnswers answers, BooleanSupplier loaded, Reporter reporter) {
    private static final int USUAL_DAYS = 7;
    private static final List<String> FILTERS = Stream.of(Dimension.values())
            .filter(dimension -> !dimension.isTime())
            .map(Dimension::parameter)
            .toList();
    private static final List<String> GROUPS = Stream.of(Dimension.values())
            .filter(dimension -> dimension != Dimension.HOUR)
            .map(Dimension::toString)
            .toList();

    private record View(
            String title,
            String when,
            PageAddress statement,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            List<String> remarks,
            List<String> energyNotes,
            List<PageTile> tiles,
            @Nullable UsageChart chart,
            List<Choice> groups,
            List<Choice> children,
            PageTable.View table) {}

    Object show(PageVisit visit) {
        if (!loaded.getAsBoolean()) {
            throw ApiException.unavailable("The usage table is still being loaded.");
        }
        PagePeriod period = visit.period(USUAL_DAYS);
        PageAddress address = visit.address();
        List<Dimension> by = Parameters.read(requireNonNullElse(address.get("by"), "user"), Dimension::parse);
        Breakdown breakdown = answers.of(visit.request(), visit.asked(period), by, visit.filter());
        var energy = new UsageEnergy(breakdown.total(), reporter.carbonFactor());
        var rows = new UsageRows(visit, period, breakdown, energy.columns());
        boolean aboutAccounts = by.contains(Dimension.ACCOUNT) || address.get("account") != null;
        return new View(
                visit.whose("Usage"),
                period.label(),
                new PageAddress(
                        "statement",
                        address.with(period.parameters())
                                .without(List.of("by", "sort"))
                                .parameters()),
                visit.chooser(period),
                visit.filters(FILTERS),
                breakdown.notes(),
                energy.notes(),
                breakdown.rows().isEmpty() ? List.of() : tiles(rows),
                chart(visit, period, address),
                address.with("sort", null).choices("by", GROUPS, UsagePage::groupLabel),
                aboutAccounts
                        ? address.choices(
                                "with_children",
                                List.of("false", "true"),
                                value -> value.equals("true") ? "with child accounts" : "each account alone")
                        : List.of(),
                visit.show(rows.table().whenEmpty(nothing(visit, period, address)), breakdown.rows()));
    }

    /**
     * Null while the usage table is being loaded.
     *
     * @param page the usage page with the filters that the chart is to have
     */
    @Nullable
    UsageChart chart(PageVisit visit, PagePeriod period, PageAddress page) {
        if (!loaded.getAsBoolean()) {
            return null;
        }
        Dimension step = UsageChart.step(period.range());
        return UsageChart.of(
                answers.of(visit.request(), visit.asked(period), List.of(step), page.filter()),
                JobsLink.ALL.filteredAs(page),
                page.with(period.parameters()).with("by", step).with("sort", null) + "#breakdown",
                nothing(visit, period, page),
                visit.formats());
    }

    private static String nothing(PageVisit visit, PagePeriod period, PageAddress page) {
        String what = !page.filter().wanted().isEmpty() ? " that passes the filters" : "";
        return "Weir knows no usage" + (visit.caller().seesAll() ? "" : " of yours") + what + " " + period.label()
                + ".";
    }

    private static List<PageTile> tiles(UsageRows rows) {
        Breakdown.Row all = rows.total();
        Usage total = all.total();
        var tiles = new ArrayList<PageTile>();
        tiles.add(new PageTile("Runs", Formats.count(total.getRunsStarted()), "started", null, rows.started(all)));
        tiles.add(hours(rows, "Core-hours", UsageColumn.CORE_HOURS, "of allocated CPUs"));
        tiles.add(hours(rows, "GB-hours", UsageColumn.GB_HOURS, "of allocated memory"));
        if (total.getGpuSeconds() > 0) {
            Meter use = Meter.rated(UsageColumn.GPU_EFFICIENCY.of(total));
            tiles.add(hours(rows, "GPU-hours", UsageColumn.GPU_HOURS, "GPU use " + use.text()));
        }
        Meter cpu = Meter.rated(UsageColumn.CPU_EFFICIENCY.of(total));
        tiles.add(new PageTile(
                "CPU use",
                cpu.text(),
                Formats.hours(UsageColumn.IDLE_CORE_HOURS.of(total)) + " core-hours idle",
                cpu,
                rows.ran(all).largestFirst("idle_core_hours")));
        Meter memory = Meter.rated(UsageColumn.MEMORY_EFFICIENCY.of(total));
        tiles.add(new PageTile(
                "Memory use",
                memory.text(),
                "peak over allocated",
                memory,
                rows.ran(all).largestFirst("idle_gb_hours")));
        List<String> energy = rows.energy().stream()
                .map(figure -> Formats.hours(figure.of(total)) + " " + figure.title())
                .toList();
        if (!energy.isEmpty()) {
            tiles.add(new PageTile(
                    "Energy", energy.get(0), energy.size() > 1 ? energy.get(1) : "of metered runs", null, null));
        }
        return tiles;
    }

    private static PageTile hours(UsageRows rows, String label, UsageColumn column, String detail) {
        return new PageTile(
                label,
                Formats.hours(column.of(rows.total().total())),
                detail,
                null,
                rows.ran(rows.total()).largestFirst(column.toString()));
    }

    private static String groupLabel(String word) {
        String title = Dimension.parse(word).get(0).title();
        return "by " + (Character.isUpperCase(title.charAt(1)) ? title : title.toLowerCase(Locale.ROOT));
    }
}
