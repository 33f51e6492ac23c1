package weir.deploy.standins.call;

import java.time.Instant;
import java.time.ZoneId;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import weir.deploy.api.query.TimeFormat;

/** Prints times by the caller's SLURM_TIME_FORMAT and zone. */
public final class CallTimes {
    /** Slurm's buffer for the pattern and, in 22.05, for the result. */
    private static final int LONGEST = 31;

    private static final Pattern IMITATED = Pattern.compile("(?:[ -$&-~]|%-?[deHIjkmMSy]|%[aAbBcDFhlpRsTuwYz%])+");

    private CallTimes() {}

    public static LongFunction<String> of(Invocation call, Instant now) {
        String format = call.variable("SLURM_TIME_FORMAT")
                .filter(given -> !given.isEmpty())
                .orElse("standard");
        boolean isRelative = format.equals("relative");
        if (format.equals("%s")) {
            return Long::toString;
        }
        if (!isRelative
                && !format.equals("standard")
                && (format.length() > LONGEST
                        || !format.contains("%")
                        || !IMITATED.matcher(format).matches())) {
            throw unlike(format);
        }
        ZoneId zone = call.zone();
        LongFunction<String> times = TimeFormat.of(format, now.getEpochSecond(), zone);
        LongFunction<String> dates = TimeFormat.of("%-d %b %Y", now.getEpochSecond(), zone);
        int year = now.atZone(zone).getYear();
        return time -> {
            // Slurm knows no yesterday or tomorrow across the turn of the year.
            boolean isDate =
                    isRelative && Instant.ofEpochSecond(time).atZone(zone).getYear() != year;
            String text = (isDate ? dates : times).apply(time);
            if (text.length() > LONGEST) {
                throw unlike(format);
            }
            return text;
        };
    }

    private static HandOver unlike(String format) {
        return new HandOver(Reason.ENVIRONMENT, "Weir does not imitate SLURM_TIME_FORMAT=" + format);
    }
}
