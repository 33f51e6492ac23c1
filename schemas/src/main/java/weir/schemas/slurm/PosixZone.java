package weir.schemas.slurm;

import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.TemporalAdjusters;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A zone that TZ spells out, such as {@code JST-9} or {@code CET-1CEST,M3.5.0,M10.5.0/3}. Java has a zone with summer
 * time only by name, so this finds a named one whose clocks change at the same moments.
 */
final class PosixZone {
    private static final String NAME = "([A-Za-z]{3,}|<[^>]+>)";
    private static final String TIME = "([-+]?\\d{1,3}(?::\\d\\d){0,2})";
    private static final String CHANGE = ",M(\\d\\d?)\\.([1-5])\\.([0-6])(?:/" + TIME + ")?";
    private static final Pattern TZ = Pattern.compile(NAME + TIME + "(?:" + NAME + TIME + "?" + CHANGE + CHANGE + ")?");
    private static final int HOUR = 3600;

    /** Within these years each date falls on every day of the week, and a named zone must agree in all. */
    private static final int FIRST_REQUIRED_YEAR = 2027;

    private static final int LAST_YEAR = 2037;
    private static final int FIRST_YEAR = 2000;

    private final Matcher tz;
    private final ZoneOffset standard;
    private final ZoneOffset summer;

    private PosixZone(Matcher tz) {
        this.tz = tz;
        // POSIX counts westwards.
        standard = ZoneOffset.ofTotalSeconds(-seconds(tz.group(2)));
        summer = ZoneOffset.ofTotalSeconds(
                tz.group(4) == null ? standard.getTotalSeconds() + HOUR : -seconds(tz.group(4)));
    }

    /**
     * Empty if the text has another form.
     *
     * @throws DateTimeException if no place has these rules
     */
    static Optional<ZoneId> parse(String text) {
        var tz = TZ.matcher(text);
        if (!tz.matches()) {
            return Optional.empty();
        }
        var zone = new PosixZone(tz);
        return Optional.of(tz.group(3) == null ? zone.standard : zone.named());
    }

    /** Of those that agree, the one with the same letters that has agreed for longest. */
    private ZoneId named() {
        return ZoneId.getAvailableZoneIds().stream()
                .sorted()
                .map(ZoneId::of)
                .filter(zone -> agreesSince(zone) <= FIRST_REQUIRED_YEAR)
                .min(Comparator.comparing((ZoneId zone) -> !tz.group().startsWith(zone.getId()))
                        .thenComparing(zone -> !tz.group(1)
                                .equals(TimeZone.getTimeZone(zone).getDisplayName(false, TimeZone.SHORT, Locale.US)))
                        .thenComparingInt(this::agreesSince))
                .orElseThrow(() -> new DateTimeException("no place changes its clocks by these rules"));
    }

    private int agreesSince(ZoneId zone) {
        int year = LAST_YEAR;
        while (year >= FIRST_YEAR
                && changes(zone, year, 5, standard, summer)
                && changes(zone, year, 9, summer, standard)) {
            year--;
        }
        return year + 1;
    }

    /** @param group the first of the change's month, week, day and time in the pattern */
    private boolean changes(ZoneId zone, int year, int group, ZoneOffset from, ZoneOffset to) {
        int week = Integer.parseInt(tz.group(group + 1));
        var day = DayOfWeek.SUNDAY.plus(Integer.parseInt(tz.group(group + 2)));
        Instant moment = LocalDate.of(year, Integer.parseInt(tz.group(group)), 1)
                .with(TemporalAdjusters.dayOfWeekInMonth(week == 5 ? -1 : week, day))
                .atStartOfDay()
                .plusSeconds(tz.group(group + 3) == null ? 2 * HOUR : seconds(tz.group(group + 3)))
                .toInstant(from);
        return zone.getRules().getOffset(moment.minusSeconds(1)).equals(from)
                && zone.getRules().getOffset(moment).equals(to);
    }

    private static int seconds(String time) {
        int seconds = 0;
        int unit = HOUR;
        for (String part : time.split(":", -1)) {
            seconds += unit * Math.abs(Integer.parseInt(part));
            unit /= 60;
        }
        return time.startsWith("-") ? -seconds : seconds;
    }
}
