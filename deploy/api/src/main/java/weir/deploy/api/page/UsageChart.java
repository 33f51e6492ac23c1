package weir.deploy.api.page;

import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.List;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.Hours;

/**
 * Core-hours over time, for the template {@code bar-chart}.
 *
 * @param table the page that has the same figures as text
 */
record UsageChart(
        String heading, String peak, String from, String until, List<Bar> bars, String table, String nothing) {
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;

    record Bar(String x, String width, String y, String height, String tip, String link) {}

    /** The unit of time that gives a period at most a few hundred bars. */
    static Dimension step(TimeRange period) {
        long seconds = period.end() - period.start();
        return seconds <= 8 * DAY ? Dimension.HOUR : seconds <= 370 * DAY ? Dimension.DAY : Dimension.MONTH;
    }

    /** @param byTime grouped by one unit of time alone */
    static UsageChart of(Breakdown byTime, JobsLink jobs, String table, String nothing, Formats formats) {
        Dimension step = byTime.by().get(0);
        var whole = new TimeRange(byTime.start(), byTime.end());
        List<Breakdown.Row> rows = byTime.rows().stream()
                .filter(row -> row.total().getCoreSeconds() > 0)
                .toList();
        List<TimeRange> spans = rows.stream()
                .map(row -> hoursOf(step, row.names().get(0), whole, formats))
                .toList();
        // A period without a start or an end would squeeze the bars into a corner.
        long from = whole.start() > 0 || spans.isEmpty()
                ? whole.start()
                : spans.get(0).start();
        long until = Math.min(
                whole.end(), spans.stream().mapToLong(TimeRange::end).reduce(formats.now() + 31 * DAY, Math::max));
        long peak = rows.stream()
                .mapToLong(row -> row.total().getCoreSeconds())
                .max()
                .orElse(0);
        var bars = new ArrayList<Bar>();
        for (int at = 0; at < rows.size(); at++) {
            TimeRange span = spans.get(at);
            long coreSeconds = rows.get(at).total().getCoreSeconds();
            double width = 100.0 * (span.end() - span.start()) / (until - from);
            double height = Math.max(1, 100.0 * coreSeconds / peak);
            bars.add(new Bar(
                    Formats.place(100.0 * (span.start() - from) / (until - from) + 0.1 * width),
                    Formats.place(0.8 * width),
                    Formats.place(100 - height),
                    Formats.place(height),
                    rows.get(at).names().get(0) + ": " + Formats.hours((double) coreSeconds / HOUR) + " core-hours",
                    jobs.in(span, JobsLink.During.RAN)
                            .largestFirst("core_hours")
                            .toString()));
        }
        boolean hourly = step == Dimension.HOUR;
        return new UsageChart(
                "Core-hours per " + step,
                Formats.hours((double) peak / HOUR),
                hourly ? formats.brief(from) : formats.date(from),
                hourly ? formats.brief(until) : formats.date(until - HOUR),
                bars,
                table,
                nothing);
    }

    /** Those hours of the whole that a breakdown counts under this name of an hour, a day or a month. */
    static TimeRange hoursOf(Dimension unit, String name, TimeRange whole, Formats formats) {
        if (unit == Dimension.HOUR) {
            long start = OffsetDateTime.parse(name).toEpochSecond();
            return new TimeRange(start, start + HOUR);
        }
        LocalDate first = unit == Dimension.DAY
                ? LocalDate.parse(name)
                : YearMonth.parse(name).atDay(1);
        LocalDate next = unit == Dimension.DAY ? first.plusDays(1) : first.plusMonths(1);
        return new TimeRange(
                Math.max(
                        whole.start(),
                        Hours.up(first.atStartOfDay(formats.zone()).toEpochSecond())),
                Math.min(whole.end(), Hours.up(next.atStartOfDay(formats.zone()).toEpochSecond())));
    }
}
