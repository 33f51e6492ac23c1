package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Hours;

/**
 * The period that a request asks about: a month, or a start and an end.
 *
 * @param start 0 for all that Weir has
 * @param end if none was asked for, a day ahead, since a controller whose clock is ahead must not hide its latest runs
 * @param month null unless a month was asked for
 */
public record AskedPeriod(
        long start, long end, boolean hasEnd, @Nullable YearMonth month, ZoneId zone, long now) {
    public static final Set<String> PARAMETERS = Set.of("start", "end", "month", "zone");

    private static final long DAY = 86_400;
    private static final Pattern MONTH = Pattern.compile("(\\d{4})-(0?[1-9]|1[0-2])");
    private static final DateTimeFormatter MONTH_NAME = DateTimeFormatter.ofPattern("MMMM uuuu", Locale.US);
    private static final DateTimeFormatter MINUTE = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm", Locale.ROOT);

    /** @param usual how far it goes back if no start is given; null for all that Weir has */
    public static AskedPeriod of(Parameters given, Clock clock, ZoneId usualZone, @Nullable Duration usual) {
        ZoneId zone = given.get("zone", usualZone, TimeSpelling::zone);
        long now = clock.instant().getEpochSecond();
        String month = filled(given, "month");
        String start = filled(given, "start");
        String end = filled(given, "end");
        if (month != null) {
            if (start != null || end != null) {
                throw ApiException.badRequest("give either a month, or a start and an end");
            }
            return of(Parameters.read(month, text -> month(text, now, zone)), zone, now);
        }
        Long until = end == null ? null : Long.valueOf(time(end, now, zone));
        long from = start != null
                ? time(start, now, zone)
                : usual == null ? 0 : Math.max(0, requireNonNullElse(until, now) - usual.toSeconds());
        if (until != null && until < from) {
            throw ApiException.badRequest("the end (" + end + ") is before the start (" + start + ")");
        }
        return new AskedPeriod(
                from, requireNonNullElse(until, Math.max(from, now) + DAY), until != null, null, zone, now);
    }

    public static AskedPeriod of(YearMonth month, ZoneId zone, long now) {
        return new AskedPeriod(startOf(month, zone), startOf(month.plusMonths(1), zone), true, month, zone, now);
    }

    public TimeRange range() {
        return new TimeRange(start, end);
    }

    /** Widened to whole hours. A month has the hours that begin in it, so that no two months share one. */
    public TimeRange hours() {
        return new TimeRange(month == null ? Hours.down(start) : Hours.up(start), Hours.up(end));
    }

    /** Such as "November 2026", "2026-11-01 to 2026-11-08" or "2026-11-01 14:30 to now". */
    public String describe() {
        if (month != null) {
            return MONTH_NAME.format(month);
        }
        return (start == 0 ? "the beginning" : words(start)) + " to " + (hasEnd ? words(end) : "now");
    }

    /** The day, with the minute unless it is midnight. */
    public String words(long time) {
        return MINUTE.format(Instant.ofEpochSecond(time).atZone(zone)).replace(" 00:00", "");
    }

    /** A form sends its empty fields too. */
    private static @Nullable String filled(Parameters given, String name) {
        String text = given.text(name);
        return text == null || text.isBlank() ? null : text.strip();
    }

    /** As sacct spells it, or a month for its first moment. */
    private static long time(String text, long now, ZoneId zone) {
        return MONTH.matcher(text).matches()
                ? startOf(month(text, now, zone), zone)
                : Parameters.read(text, time -> TimeSpelling.parse(time, now, zone));
    }

    private static YearMonth month(String text, long now, ZoneId zone) {
        Matcher written = MONTH.matcher(text);
        if (written.matches()) {
            return YearMonth.of(Integer.parseInt(written.group(1)), Integer.parseInt(written.group(2)));
        }
        YearMonth present = YearMonth.from(Instant.ofEpochSecond(now).atZone(zone));
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "this" -> present;
            case "last" -> present.minusMonths(1);
            default ->
                throw new IllegalArgumentException(
                        "\"" + text + "\" is not a month; write it like 2026-11, this or last");
        };
    }

    private static long startOf(YearMonth month, ZoneId zone) {
        return Math.max(0, month.atDay(1).atStartOfDay(zone).toEpochSecond());
    }
}
