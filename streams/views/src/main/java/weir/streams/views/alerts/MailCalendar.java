package weir.streams.views.alerts;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Set;
import weir.streams.views.index.TimeRange;

/**
 * When the periodic mail goes. Each round covers whole days, up to the midnight before it.
 *
 * @param weekdays not empty
 */
public record MailCalendar(Set<DayOfWeek> weekdays, LocalTime time, int days, ZoneId zone) {
    /** The day of the last round that is due. */
    public LocalDate latest(Instant now) {
        LocalDate day = LocalDate.ofInstant(now, zone);
        while (!weekdays.contains(day.getDayOfWeek()) || due(day).isAfter(now)) {
            day = day.minusDays(1);
        }
        return day;
    }

    public LocalDate latestBeforeToday(Instant now) {
        return latest(
                LocalDate.ofInstant(now, zone).atStartOfDay(zone).toInstant().minusSeconds(1));
    }

    public LocalDate next(Instant now) {
        LocalDate day = latest(now).plusDays(1);
        while (!weekdays.contains(day.getDayOfWeek())) {
            day = day.plusDays(1);
        }
        return day;
    }

    public Instant due(LocalDate day) {
        return day.atTime(time).atZone(zone).toInstant();
    }

    public TimeRange period(LocalDate day) {
        return periodUntil(day.atStartOfDay(zone).toEpochSecond());
    }

    TimeRange periodUntil(long end) {
        return new TimeRange(
                Instant.ofEpochSecond(end).atZone(zone).minusDays(days).toEpochSecond(), end);
    }
}
