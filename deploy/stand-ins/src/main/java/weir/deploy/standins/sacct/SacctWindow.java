package weir.deploy.standins.sacct;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.deploy.standins.call.Getopt;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.index.TimeRange;

/** Reads -S and -E, in those of Weir's spellings that every release of sacct reads the same way. */
final class SacctWindow {
    private static final String CLOCK = "\\d\\d:\\d\\d(:\\d\\d)?";
    private static final Pattern SPELLINGS = Pattern.compile(String.join(
            "|",
            "now([-+]\\d{1,7}((second|minute|hour|day|week)s?)?)?",
            "today|midnight|noon|uts[1-9]\\d{6,9}",
            "\\d{4}-\\d\\d-\\d\\d([T ]" + CLOCK + ")?",
            "(\\d{4}((?!00)\\d\\d)?|\\d\\d/\\d\\d(/(?!00)\\d\\d)?)",
            "(\\d\\d/\\d\\d(/(?!00)\\d\\d)?-)?" + CLOCK));

    private SacctWindow() {}

    static TimeRange read(Getopt.Line line, Invocation call, boolean byJob, boolean byState, long now) {
        Long start = last(line, "starttime", call, now);
        Long end = last(line, "endtime", call, now);
        boolean fromMidnight = start == null && !byJob && !byState;
        // Left open, the window of -j would have no end at all.
        TimeRange window = TimeRange.of(
                start,
                start == null && end == null && byJob ? Long.valueOf(now) : end,
                byJob,
                byState,
                now,
                fromMidnight ? call.zone() : ZoneOffset.UTC);
        if (window.start() > window.end() || (end != null && window.start() > end)) {
            throw new HandOver(Reason.OPTION, "the start time is after the end time");
        }
        return window;
    }

    private static @Nullable Long last(Getopt.Line line, String option, Invocation call, long now) {
        Long time = null;
        for (String text : line.values(option)) {
            time = time(text, call.zone(), now);
        }
        return time;
    }

    private static long time(String text, ZoneId zone, long now) {
        long time = SPELLINGS.matcher(text).matches() ? TimeSpelling.parse(text, now, zone) : 0;
        // Slurm takes 0 for no time at all.
        if (time == 0 || isNearAChangeOfClocks(Instant.ofEpochSecond(time), zone)) {
            throw new HandOver(Reason.OPTION, "Weir cannot be sure how sacct reads the time '" + text + "'");
        }
        return time;
    }

    /** A local time there can mean two moments, or none. */
    private static boolean isNearAChangeOfClocks(Instant time, ZoneId zone) {
        ZoneOffsetTransition change = zone.getRules().nextTransition(time.minusSeconds(3601));
        return change != null && change.getInstant().isBefore(time.plusSeconds(3601));
    }
}
