package weir.deploy.api.layout;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;

/** How the page writes times and figures. What is unknown is a dash, never a zero. */
public record Formats(Clock clock, ZoneId zone) {
    public static final String UNKNOWN = "–";

    private static final DateTimeFormatter FULL = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
    private static final DateTimeFormatter BRIEF = DateTimeFormatter.ofPattern("d MMM HH:mm", Locale.US);
    private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("d MMM uuuu", Locale.US);

    public long now() {
        return clock.instant().getEpochSecond();
    }

    public ZonedDateTime at(long time) {
        return Instant.ofEpochSecond(time).atZone(zone);
    }

    public String time(@Nullable Long time) {
        return time == null ? UNKNOWN : FULL.format(at(time));
    }

    public String date(long time) {
        return DATE.format(at(time));
    }

    /** The day and the minute or, long ago, the day and the year. */
    public String brief(long time) {
        return Math.abs(now() - time) < 300 * 86_400 ? BRIEF.format(at(time)) : date(time);
    }

    public static String duration(@Nullable Long seconds) {
        return seconds == null ? UNKNOWN : Words.span(seconds);
    }

    public static String count(@Nullable Number count) {
        return count == null ? UNKNOWN : Words.number(Math.round(count.doubleValue()));
    }

    public static String hours(@Nullable Number hours) {
        if (hours == null || hours.doubleValue() == 0 || hours.doubleValue() >= 100) {
            return count(hours);
        }
        return String.format(Locale.US, hours.doubleValue() < 10 ? "%.2f" : "%.1f", hours.doubleValue());
    }

    /** Users' text, without the characters that would reorder or hide what stands around it. */
    public static String name(@Nullable String text) {
        return text == null || text.isEmpty() ? UNKNOWN : PlainText.line(text);
    }

    /** A coordinate in an SVG. */
    public static String place(double value) {
        return String.format(Locale.ROOT, "%.2f", value);
    }
}
