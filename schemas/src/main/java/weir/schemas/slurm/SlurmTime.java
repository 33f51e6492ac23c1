package weir.schemas.slurm;

import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Durations as Slurm writes them. */
public final class SlurmTime {
    public static final String UNLIMITED = "UNLIMITED";
    public static final String PARTITION_LIMIT = "Partition_Limit";

    private static final long MICROS = 1_000_000;
    private static final long DAY = 86_400;
    private static final int INFINITE = -1;
    private static final int NOT_SET = -2;
    private static final Pattern DURATION =
            Pattern.compile("(?:(\\d{1,6})-)?(?:(\\d{1,8}):)?(\\d{1,8}):(\\d{1,2})(?:\\.(\\d{1,6}))?");

    private SlurmTime() {}

    /** [D-]HH:MM:SS. */
    public static String formatDuration(long seconds) {
        String clock =
                String.format(Locale.ROOT, "%02d:%02d:%02d", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
        return seconds >= DAY ? seconds / DAY + "-" + clock : clock;
    }

    /** As sacct shows TotalCPU: MM:SS.mmm below an hour, unless it has no milliseconds. */
    public static String formatCpuTime(long micros) {
        long seconds = micros / MICROS;
        long millis = micros % MICROS / 1000;
        if (seconds >= 3600 || millis == 0) {
            return formatDuration(seconds);
        }
        return String.format(Locale.ROOT, "%02d:%02d.%03d", seconds / 60, seconds % 60, millis);
    }

    /** Reads [D-]HH:MM:SS or MM:SS.mmm. */
    public static OptionalLong parseMicros(String text) {
        var match = DURATION.matcher(text.strip());
        if (!match.matches()) {
            return OptionalLong.empty();
        }
        long days = match.group(1) == null ? 0 : Long.parseLong(match.group(1));
        long hours = match.group(2) == null ? 0 : Long.parseLong(match.group(2));
        long seconds = days * DAY + hours * 3600 + Long.parseLong(match.group(3)) * 60 + Long.parseLong(match.group(4));
        long fraction = match.group(5) == null ? 0 : Long.parseLong((match.group(5) + "00000").substring(0, 6));
        return OptionalLong.of(seconds * MICROS + fraction);
    }

    public static OptionalLong parseSeconds(String text) {
        var micros = parseMicros(text);
        return micros.isPresent() ? OptionalLong.of(micros.getAsLong() / MICROS) : micros;
    }

    /** A limit that squeue or a hook shows as a duration, in the form of {@link #timeLimit}. Null if it is none. */
    public static @Nullable String parseTimeLimit(String text) {
        var seconds = parseSeconds(text);
        if (seconds.isPresent()) {
            return Long.toString(seconds.getAsLong() / 60);
        }
        return text.equals(UNLIMITED) ? text : null;
    }

    /** The limit of the wire or the job table as sacct's TimelimitRaw: minutes, UNLIMITED or Partition_Limit. */
    public static String timeLimit(long minutes) {
        return switch ((int) minutes) {
            case INFINITE -> UNLIMITED;
            case NOT_SET -> PARTITION_LIMIT;
            default -> Long.toString(minutes);
        };
    }
}
