package weir.schemas.slurm;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The ways to write a time for sacct's -S and -E. As there, what is left out is filled in towards the past. */
public final class TimeSpelling {
    private static final Pattern EPOCH = Pattern.compile("uts(\\d{1,11})|(\\d{9,11})");
    private static final Pattern WITH_OFFSET = Pattern.compile("\\d{4}-\\d\\d-\\d\\dt[\\d:.]+(?:z|[-+]\\d\\d:\\d\\d)");
    private static final Pattern FROM_NOW =
            Pattern.compile("now(?: *([-+]) *(\\d{1,9}) *(?:(second|minute|hour|day|week)s?)?)?");
    private static final Pattern DAY_WORD = Pattern.compile("yesterday|today|tomorrow");
    private static final Pattern HOUR_WORD = Pattern.compile("midnight|elevenses|noon|fika|teatime");
    private static final Pattern ISO_DATE = Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?)(?!\\d)");
    private static final Pattern CLOCK = Pattern.compile("(\\d\\d?):(\\d\\d)(?::(\\d\\d))?(?: *([ap])m)?");
    private static final Pattern US_DATE = Pattern.compile("(\\d\\d?+)[./]?(\\d\\d?+)(?:[./]?(\\d\\d))?(?![\\d:])");
    private static final Pattern GAP = Pattern.compile("[ t-]");

    private static final Map<String, Integer> SECONDS =
            Map.of("second", 1, "minute", 60, "hour", 3600, "day", 86_400, "week", 604_800);
    private static final Map<String, Integer> DAYS = Map.of("yesterday", -1, "today", 0, "tomorrow", 1);
    private static final Map<String, Integer> HOURS =
            Map.of("midnight", 0, "elevenses", 11, "noon", 12, "fika", 15, "teatime", 16);

    private TimeSpelling() {}

    /**
     * Returns epoch seconds, never below 0.
     *
     * @throws IllegalArgumentException with advice, if the text is no time
     */
    public static long parse(String given, long now, ZoneId zone) {
        String text = given.strip().toLowerCase(Locale.ROOT);
        try {
            var epoch = EPOCH.matcher(text);
            if (epoch.matches()) {
                return Long.parseLong(epoch.group(epoch.group(1) != null ? 1 : 2));
            }
            var fromNow = FROM_NOW.matcher(text);
            if (fromNow.matches()) {
                return Math.max(0, now + distance(fromNow));
            }
            if (WITH_OFFSET.matcher(text).matches()) {
                return Math.max(0, OffsetDateTime.parse(text).toEpochSecond());
            }
            return Math.max(0, local(text, LocalDate.ofInstant(Instant.ofEpochSecond(now), zone), zone));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "\"" + given + "\" is not a time; write it like 2026-03-01, 2026-03-01T14:30, 14:30, 03/01,"
                            + " yesterday or now-2hours",
                    e);
        }
    }

    /** Reads a zone as the variable TZ names it: Europe/Oslo, a path into zoneinfo, or a POSIX rule like JST-9. */
    public static ZoneId zone(String tz) {
        String name = tz.replaceFirst("^:", "").replaceFirst("^.*zoneinfo/(?:posix/|right/)?", "");
        try {
            return PosixZone.parse(name).orElseGet(() -> ZoneId.of(name, ZoneId.SHORT_IDS));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("\"" + tz + "\" is not a time zone; write it like Europe/Oslo", e);
        }
    }

    private static long distance(Matcher fromNow) {
        long count =
                number(fromNow, 2) * (long) (fromNow.group(3) == null ? 1 : SECONDS.getOrDefault(fromNow.group(3), 1));
        return "-".equals(fromNow.group(1)) ? -count : count;
    }

    private static long local(String text, LocalDate today, ZoneId zone) {
        LocalDate date = null;
        LocalTime time = null;
        var match = GAP.matcher(text);
        for (int at = 0; at < text.length(); at = match.end()) {
            match.region(at, text.length());
            if (date == null && match.usePattern(DAY_WORD).lookingAt()) {
                date = today.plusDays(DAYS.getOrDefault(match.group(), 0));
            } else if (time == null && match.usePattern(HOUR_WORD).lookingAt()) {
                time = LocalTime.of(HOURS.getOrDefault(match.group(), 0), 0);
            } else if (date == null && match.usePattern(ISO_DATE).lookingAt()) {
                date = LocalDate.of(number(match, 1), number(match, 2), number(match, 3));
            } else if (time == null && match.usePattern(CLOCK).lookingAt()) {
                time = LocalTime.of(hour(number(match, 1), match.group(4)), number(match, 2), number(match, 3));
            } else if (date == null && match.usePattern(US_DATE).lookingAt()) {
                int month = number(match, 1);
                int impliedYear = today.getYear() - (month > today.getMonthValue() ? 1 : 0);
                date = LocalDate.of(
                        match.group(3) == null ? impliedYear : 2000 + number(match, 3), month, number(match, 2));
            } else if (!match.usePattern(GAP).lookingAt()) {
                throw new DateTimeException("nothing known at position " + at);
            }
        }
        if (date == null && time == null) {
            throw new DateTimeException("neither a date nor a time of day");
        }
        return (date == null ? today : date)
                .atTime(time == null ? LocalTime.MIDNIGHT : time)
                .atZone(zone)
                .toEpochSecond();
    }

    private static int hour(int written, @Nullable String half) {
        if (half == null) {
            return written;
        }
        if (written > 12) {
            throw new DateTimeException("no such hour before am or pm");
        }
        return written % 12 + (half.equals("p") ? 12 : 0);
    }

    private static int number(Matcher match, int group) {
        return match.group(group) == null ? 0 : Integer.parseInt(match.group(group));
    }
}
