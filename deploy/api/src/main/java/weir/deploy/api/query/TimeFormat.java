package weir.deploy.api.query;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.TextStyle;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** SLURM_TIME_FORMAT: standard, relative, or a strftime pattern in the C locale. */
public final class TimeFormat {
    private static final int LONGEST_PATTERN = 100;
    private static final DateTimeFormatter OFFSET = DateTimeFormatter.ofPattern("xx", Locale.US);
    private static final DateTimeFormatter ZONE = DateTimeFormatter.ofPattern("zzz", Locale.US);

    private TimeFormat() {}

    public static LongFunction<String> of(@Nullable String format, long now, ZoneId zone) {
        if ("relative".equals(format)) {
            return time -> strftime(relative(at(now, zone), at(time, zone)), at(time, zone));
        }
        String pattern = format == null || format.equals("standard") ? "%FT%T" : format;
        if (!pattern.contains("%") || pattern.length() > LONGEST_PATTERN) {
            throw new IllegalArgumentException("SLURM_TIME_FORMAT is \"" + pattern
                    + "\"; write standard, relative or a strftime pattern such as %s");
        }
        return time -> strftime(pattern, at(time, zone));
    }

    private static ZonedDateTime at(long time, ZoneId zone) {
        return Instant.ofEpochSecond(time).atZone(zone);
    }

    private static String relative(ZonedDateTime now, ZonedDateTime time) {
        long days = ChronoUnit.DAYS.between(now.toLocalDate(), time.toLocalDate());
        if (Math.abs(days) <= 1) {
            return days == 0 ? "%T" : days < 0 ? "Ystday %R" : "Tomorr %R";
        }
        if (time.getYear() != now.getYear()) {
            return "%-d %b %Y";
        }
        return days > 0 && days < 7 ? "%a %R" : "%-d %b %R";
    }

    private static String strftime(String pattern, ZonedDateTime time) {
        var text = new StringBuilder();
        int at = 0;
        while (at < pattern.length()) {
            int letter = at + 1;
            if (pattern.charAt(at) != '%' || letter == pattern.length()) {
                text.append(pattern.charAt(at++));
                continue;
            }
            char flag = pattern.charAt(letter);
            if ("-_0^EO".indexOf(flag) >= 0 && letter + 1 < pattern.length()) {
                letter++;
            }
            String field = field(pattern.charAt(letter), flag, time);
            // Like the C library, keep what is not understood.
            text.append(
                    field == null
                            ? pattern.substring(at, letter + 1)
                            : flag == '^' ? field.toUpperCase(Locale.ROOT) : field);
            at = letter + 1;
        }
        return text.toString();
    }

    private static @Nullable String field(char letter, char flag, ZonedDateTime time) {
        int weekday = time.getDayOfWeek().getValue();
        int hour12 = (time.getHour() + 11) % 12 + 1;
        return switch (letter) {
            case 'a' -> time.getDayOfWeek().getDisplayName(TextStyle.SHORT, Locale.US);
            case 'A' -> time.getDayOfWeek().getDisplayName(TextStyle.FULL, Locale.US);
            case 'b', 'h' -> time.getMonth().getDisplayName(TextStyle.SHORT, Locale.US);
            case 'B' -> time.getMonth().getDisplayName(TextStyle.FULL, Locale.US);
            case 'c' -> strftime("%a %b %e %T %Y", time);
            case 'C' -> padded(time.getYear() / 100, 2, '0', flag);
            case 'd' -> padded(time.getDayOfMonth(), 2, '0', flag);
            case 'D', 'x' -> strftime("%m/%d/%y", time);
            case 'e' -> padded(time.getDayOfMonth(), 2, ' ', flag);
            case 'F' -> strftime("%Y-%m-%d", time);
            case 'g' -> padded(time.get(IsoFields.WEEK_BASED_YEAR) % 100, 2, '0', flag);
            case 'G' -> Integer.toString(time.get(IsoFields.WEEK_BASED_YEAR));
            case 'H' -> padded(time.getHour(), 2, '0', flag);
            case 'I' -> padded(hour12, 2, '0', flag);
            case 'j' -> padded(time.getDayOfYear(), 3, '0', flag);
            case 'k' -> padded(time.getHour(), 2, ' ', flag);
            case 'l' -> padded(hour12, 2, ' ', flag);
            case 'm' -> padded(time.getMonthValue(), 2, '0', flag);
            case 'M' -> padded(time.getMinute(), 2, '0', flag);
            case 'n' -> "\n";
            case 'p' -> time.getHour() < 12 ? "AM" : "PM";
            case 'P' -> time.getHour() < 12 ? "am" : "pm";
            case 'r' -> strftime("%I:%M:%S %p", time);
            case 'R' -> strftime("%H:%M", time);
            case 's' -> Long.toString(time.toEpochSecond());
            case 'S' -> padded(time.getSecond(), 2, '0', flag);
            case 't' -> "\t";
            case 'T', 'X' -> strftime("%H:%M:%S", time);
            case 'u' -> Integer.toString(weekday);
            case 'U' -> padded((time.getDayOfYear() + 6 - weekday % 7) / 7, 2, '0', flag);
            case 'V' -> padded(time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR), 2, '0', flag);
            case 'w' -> Integer.toString(weekday % 7);
            case 'W' -> padded((time.getDayOfYear() + 7 - weekday) / 7, 2, '0', flag);
            case 'y' -> padded(time.getYear() % 100, 2, '0', flag);
            case 'Y' -> Integer.toString(time.getYear());
            case 'z' -> OFFSET.format(time);
            case 'Z' -> time.getZone().getId().equals("Z") ? "UTC" : ZONE.format(time);
            case '%' -> "%";
            default -> null;
        };
    }

    private static String padded(int value, int width, char usual, char flag) {
        String digits = Integer.toString(value);
        char fill = flag == '_' ? ' ' : flag == '0' ? '0' : usual;
        return flag == '-' ? digits : String.valueOf(fill).repeat(Math.max(0, width - digits.length())) + digits;
    }
}
