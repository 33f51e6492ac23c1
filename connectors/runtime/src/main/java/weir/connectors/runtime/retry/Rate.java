package weir.connectors.runtime.retry;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** So many in a period, written {@code 10/s}, {@code 30/m} or {@code 1/5s}. */
public record Rate(long count, Duration period) {
    private static final Pattern FORM = Pattern.compile("(\\d{1,9})\\s*/\\s*(\\d{0,6})(ms|s|m|min|h|d)");

    public Rate {
        if (count < 1 || period.isZero() || period.isNegative()) {
            throw new IllegalArgumentException("a rate must be above zero");
        }
    }

    public static Rate perSecond(long count) {
        return new Rate(count, Duration.ofSeconds(1));
    }

    public static Rate parse(String text) {
        Matcher form = FORM.matcher(text.strip());
        if (!form.matches()) {
            throw new IllegalArgumentException("\"" + text + "\" is not a rate; write 10/s, 30/m or 1/5s");
        }
        Duration unit = switch (form.group(3)) {
            case "ms" -> Duration.ofMillis(1);
            case "s" -> Duration.ofSeconds(1);
            case "h" -> Duration.ofHours(1);
            case "d" -> Duration.ofDays(1);
            default -> Duration.ofMinutes(1);
        };
        long units = form.group(2).isEmpty() ? 1 : Long.parseLong(form.group(2));
        return new Rate(Long.parseLong(form.group(1)), unit.multipliedBy(units));
    }

    public double perSecond() {
        return count * 1e9 / period.toNanos();
    }

    /** The time between two calls at this rate. */
    public Duration interval() {
        return period.dividedBy(count);
    }

    @Override
    public String toString() {
        long millis = period.toMillis();
        if (millis == 1000 || millis == 60_000 || millis == 3_600_000) {
            return count + (millis == 1000 ? "/s" : millis == 60_000 ? "/m" : "/h");
        }
        return count + "/" + (millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms");
    }
}
