package weir.deploy.api.layout;

import com.google.common.collect.ImmutableMap;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.index.TimeRange;

/**
 * The period that a page's address names: {@code days=7}, {@code month=2026-11}, the days {@code from} and {@code to}
 * with both included, or {@code start} and {@code end} as for {@code weir usage}.
 *
 * @param label completes "Nothing ran ...", as "in November 2026" does
 * @param parameters name the same period on another page
 */
public record PagePeriod(TimeRange range, String label, Map<String, String> parameters) {
    public static final List<String> PARAMETERS = List.of("days", "month", "from", "to", "start", "end");

    private static final long HOUR = 3600;
    private static final int MOST_DAYS = 3660;
    private static final DateTimeFormatter MONTH = DateTimeFormatter.ofPattern("MMMM uuuu", Locale.US);

    /** What the template {@code period} shows. */
    public record Chooser(
            List<Choice> choices,
            String action,
            List<PageAddress.Kept> kept,
            String month,
            String from,
            String to,
            @Nullable String other) {}

    static Optional<PagePeriod> in(PageAddress address, Formats formats) {
        String days = address.get("days");
        String month = address.get("month");
        boolean dates = address.get("from") != null || address.get("to") != null;
        boolean times = address.get("start") != null || address.get("end") != null;
        if (Stream.of(days != null, month != null, dates, times)
                        .filter(given -> given)
                        .count()
                > 1) {
            throw ApiException.badRequest(
                    "The address names more than one period. Give days, or month, or from and to, or start and end.");
        }
        try {
            if (days != null) {
                return Optional.of(lastDays(days.matches("\\d{1,9}") ? Integer.parseInt(days) : 0, formats));
            }
            if (month != null) {
                return Optional.of(month(YearMonth.parse(month.strip()), formats));
            }
            return dates || times ? Optional.of(between(address, formats)) : Optional.empty();
        } catch (DateTimeException e) {
            throw ApiException.badRequest(
                    "The period cannot be read. Write a month like 2026-11, and a day like 2026-11-30.");
        }
    }

    /** It ends with the present hour, and begins with an hour or, beyond a week, with a day. */
    public static PagePeriod lastDays(int days, Formats formats) {
        if (days < 1 || days > MOST_DAYS) {
            throw ApiException.badRequest("The number of days must be from 1 to " + MOST_DAYS + ".");
        }
        long end = (formats.now() / HOUR + 1) * HOUR;
        long start =
                days <= 7 ? end - days * 24L * HOUR : midnight(today(formats).minusDays(days - 1L), formats);
        return new PagePeriod(
                new TimeRange(start, end), "in the last " + span(days), Map.of("days", Integer.toString(days)));
    }

    public static PagePeriod month(YearMonth month, Formats formats) {
        return new PagePeriod(
                new TimeRange(
                        midnight(month.atDay(1), formats),
                        midnight(month.plusMonths(1).atDay(1), formats)),
                "in " + MONTH.format(month),
                Map.of("month", month.toString()));
    }

    /** Those that name exactly this range. */
    public static Map<String, String> parameters(TimeRange range) {
        return ImmutableMap.of("start", "uts" + range.start(), "end", "uts" + range.end());
    }

    private static PagePeriod between(PageAddress address, Formats formats) {
        String from = address.get("from");
        String to = address.get("to");
        long start = from != null
                ? midnight(LocalDate.parse(from.strip()), formats)
                : time(address.get("start"), 0, formats);
        long end = to != null
                ? midnight(LocalDate.parse(to.strip()).plusDays(1), formats)
                : time(
                        address.get("end"),
                        Math.max(start + 1, lastDays(1, formats).range.end()),
                        formats);
        if (end <= start) {
            throw ApiException.badRequest("The period ends before it begins.");
        }
        boolean wholeDays = Stream.of(start, end)
                .allMatch(time -> time == 0 || time == midnight(formats.at(time).toLocalDate(), formats));
        boolean open = to == null && address.get("end") == null;
        String first = wholeDays || from != null ? formats.date(start) : formats.time(start);
        String last = wholeDays ? formats.date(end - 1) : formats.time(end);
        String label = open
                ? "since " + first
                : start == 0 ? "up to " + last : first.equals(last) ? "on " + first : "from " + first + " to " + last;
        return new PagePeriod(new TimeRange(start, end), label, address.only(PARAMETERS));
    }

    /**
     * @param chosen null where the page shows no period
     * @param none the label of the choice of no period; null where there is no such choice
     */
    public static Chooser chooser(
            @Nullable PagePeriod chosen, @Nullable String none, PageAddress address, Formats formats) {
        PageAddress rest = address.without(PARAMETERS);
        Map<String, String> current = chosen == null ? Map.of() : chosen.parameters;
        var offered = new LinkedHashMap<String, Map<String, String>>();
        if (none != null) {
            offered.put(none, Map.of());
        }
        Stream.of(1, 7, 30, 365).forEach(days -> offered.put(span(days), Map.of("days", days.toString())));
        YearMonth now = YearMonth.from(today(formats));
        // A month is offered with its neighbours, so that one can walk through the year.
        YearMonth middle = chosen != null && current.containsKey("month") ? YearMonth.parse(current.get("month")) : now;
        for (int step = -1; step <= 1; step++) {
            YearMonth month = middle.plusMonths(step);
            if (step <= 0 || !month.isAfter(now)) {
                offered.put(
                        DateTimeFormatter.ofPattern("MMM uuuu", Locale.US).format(month),
                        Map.of("month", month.toString()));
            }
        }
        TimeRange range = (chosen == null ? lastDays(7, formats) : chosen).range;
        return new Chooser(
                offered.entrySet().stream()
                        .map(offer -> new Choice(
                                offer.getKey(),
                                rest.with(offer.getValue()).toString(),
                                offer.getValue().equals(current)))
                        .toList(),
                address.path(),
                address.keptBeside(PARAMETERS),
                middle.toString(),
                formats.at(range.start()).toLocalDate().toString(),
                formats.at(range.end() - 1).toLocalDate().toString(),
                chosen == null || offered.containsValue(current) ? null : chosen.label);
    }

    private static String span(int days) {
        return days == 1 ? "24 hours" : days + " days";
    }

    private static LocalDate today(Formats formats) {
        return formats.at(formats.now()).toLocalDate();
    }

    private static long midnight(LocalDate day, Formats formats) {
        if (day.getYear() < 1969 || day.getYear() > 9999) {
            throw ApiException.badRequest("The period must lie between the years 1970 and 9999.");
        }
        return Math.max(0, day.atStartOfDay(formats.zone()).toEpochSecond());
    }

    private static long time(@Nullable String text, long otherwise, Formats formats) {
        return text == null
                ? otherwise
                : Parameters.read(text, given -> TimeSpelling.parse(given, formats.now(), formats.zone()));
    }
}
