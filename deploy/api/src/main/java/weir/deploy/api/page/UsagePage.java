package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.Meter;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.usage.UsageColumn;
import weir.deploy.cli.protocol.RequestTarget;
import weir.schemas.avro.Usage;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.UsageTable;

/** {@code /usage}: totals and efficiency by user, account or partition. */
record UsagePage(UsageTable table, Formats formats) {
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;
    private static final int MOST_ROWS = 200;
    private static final List<String> GROUPS = List.of("user", "account", "partition");
    private static final List<String> DAYS = List.of("1", "7", "30", "90", "365");

    record Bar(String x, String width, String y, String height, String tip) {}

    record BarChart(String heading, String peak, String from, String until, List<Bar> bars) {}

    private record Row(
            String name,
            String link,
            String runs,
            String coreHours,
            Meter share,
            String gbHours,
            String gpuHours,
            String idleHours,
            Meter cpu,
            Meter memory,
            Meter gpu) {}

    private record View(
            String title,
            String group,
            List<Choice> groups,
            List<Choice> periods,
            boolean ownOnly,
            Row total,
            BarChart chart,
            List<Row> rows,
            @Nullable String leftOut,
            String usageCsv,
            String efficiencyCsv) {}

    Object show(PageVisit visit) {
        Context request = visit.request();
        String by = requireNonNullElse(request.queryParam("by"), "user");
        String days = requireNonNullElse(request.queryParam("days"), "7");
        if (!GROUPS.contains(by) || !DAYS.contains(days)) {
            throw ApiException.badRequest("Usage is shown by " + String.join(", ", GROUPS) + ", and for "
                    + String.join(", ", DAYS) + " days.");
        }
        Caller caller = Caller.of(request);
        Predicate<Usage> visible = usage -> caller.maySeeUser(usage.getUserName());
        int period = Integer.parseInt(days);
        long start = start(period);
        Breakdown breakdown =
                Breakdown.of(table, start, formats.now() + 1, Dimension.parse(by), formats.zone(), visible);
        return new View(
                "Usage",
                by,
                GROUPS.stream()
                        .map(name -> new Choice("by " + name, link(name, days), name.equals(by)))
                        .toList(),
                DAYS.stream()
                        .map(count -> new Choice(
                                count.equals("1") ? "24 hours" : count + " days", link(by, count), count.equals(days)))
                        .toList(),
                !caller.seesAll(),
                row("Total", breakdown.total(), breakdown.total()),
                chart(period, visible),
                breakdown.rows().stream()
                        .limit(MOST_ROWS)
                        .map(row -> row(row.names().get(0), row.total(), breakdown.total()))
                        .toList(),
                breakdown.rows().size() > MOST_ROWS
                        ? Formats.count(breakdown.rows().size() - MOST_ROWS)
                        : null,
                csv("usage", by, start),
                csv("efficiency", by, start));
    }

    /** Core-hours by the hour for up to a week, and by the day beyond. */
    BarChart chart(int days, Predicate<Usage> visible) {
        long start = start(days);
        boolean hourly = days <= 7;
        long[] coreSeconds = new long[hourly ? days * 24 : days];
        table.forEach(start, formats.now() + 1, usage -> {
            long slot = (hourly ? ChronoUnit.HOURS : ChronoUnit.DAYS)
                    .between(formats.at(start), formats.at(usage.getHour()));
            if (slot < coreSeconds.length && visible.test(usage)) {
                coreSeconds[(int) slot] += usage.getCoreSeconds();
            }
        });
        long peak = LongStream.of(coreSeconds).max().orElse(0);
        double pitch = 100.0 / coreSeconds.length;
        var bars = new ArrayList<Bar>();
        for (int slot = 0; slot < coreSeconds.length; slot++) {
            if (coreSeconds[slot] > 0) {
                double height = Math.max(1, 100.0 * coreSeconds[slot] / peak);
                String when = hourly ? formats.brief(start + slot * HOUR) : formats.date(start + slot * DAY + DAY / 2);
                bars.add(new Bar(
                        Formats.place((slot + 0.1) * pitch),
                        Formats.place(0.8 * pitch),
                        Formats.place(100 - height),
                        Formats.place(height),
                        when + ": " + Formats.hours((double) coreSeconds[slot] / HOUR) + " core-hours"));
            }
        }
        return new BarChart(
                hourly ? "Core-hours per hour" : "Core-hours per day",
                Formats.hours((double) peak / HOUR),
                hourly ? formats.brief(start) : formats.date(start),
                "now",
                bars);
    }

    /** The period ends with the present hour or, beyond a week, the present day. */
    private long start(int days) {
        return days <= 7
                ? (formats.now() / HOUR + 1) * HOUR - days * DAY
                : formats.at(formats.now())
                        .truncatedTo(ChronoUnit.DAYS)
                        .minusDays(days - 1L)
                        .toEpochSecond();
    }

    private static Row row(String name, Usage usage, Usage total) {
        return new Row(
                name.isEmpty() ? "(unknown)" : Formats.name(name),
                RequestTarget.of("jobs").with("q", name).toString(),
                Formats.count(UsageColumn.RUNS.of(usage)),
                Formats.hours(UsageColumn.CORE_HOURS.of(usage)),
                Meter.share((double) usage.getCoreSeconds(), (double) total.getCoreSeconds()),
                Formats.hours(UsageColumn.GB_HOURS.of(usage)),
                Formats.hours(UsageColumn.GPU_HOURS.of(usage)),
                Formats.hours(UsageColumn.IDLE_CORE_HOURS.of(usage)),
                Meter.rated(UsageColumn.CPU_EFFICIENCY.of(usage)),
                Meter.rated(UsageColumn.MEMORY_EFFICIENCY.of(usage)),
                Meter.rated(UsageColumn.GPU_EFFICIENCY.of(usage)));
    }

    private static String link(String by, String days) {
        return RequestTarget.of("usage").with("by", by).with("days", days).toString();
    }

    private static String csv(String route, String by, long start) {
        return RequestTarget.of("api/v1/" + route)
                .with("by", by)
                .with("start", start)
                .with("format", "csv")
                .toString();
    }
}
