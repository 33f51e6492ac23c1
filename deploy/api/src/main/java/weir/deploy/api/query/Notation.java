package weir.deploy.api.query;

import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.Parameters;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;

/**
 * How times and sizes are written.
 *
 * @param unit one of K, M, G, T and P for every size, or null for sacct's own choice
 * @param convert false to keep each size in the unit in which Slurm stores it
 */
record Notation(LongFunction<String> times, @Nullable String unit, boolean convert) {
    private static final String UNITS = "KMGTP";

    static String unit(String text) {
        String unit = text.toUpperCase(Locale.ROOT);
        if (unit.length() != 1 || !UNITS.contains(unit)) {
            throw new IllegalArgumentException("\"" + text + "\" is not a unit; write K, M, G, T or P");
        }
        return unit;
    }

    String time(@Nullable Long time) {
        return time == null ? "Unknown" : times.apply(time);
    }

    /** What a step used, which Slurm stores in bytes. */
    @Nullable
    String used(@Nullable Long bytes) {
        if (bytes == null) {
            return null;
        }
        return unit != null ? in(unit, bytes) : convert ? Size.format(bytes) : bytes.toString();
    }

    /** What a job asked for or was given, which Slurm stores in MiB. */
    String granted(long bytes) {
        return unit != null ? in(unit, bytes) : convert ? Size.format(bytes) : in("M", bytes);
    }

    @Nullable
    String tres(@Nullable String text) {
        Long memory = unit == null && convert ? null : Tres.parse(text).memoryBytes();
        if (text == null || memory == null) {
            return text;
        }
        var converted = new StringJoiner(",");
        Parameters.split(text)
                .forEach(entry -> converted.add(entry.startsWith("mem=") ? "mem=" + granted(memory) : entry));
        return converted.toString();
    }

    private static String in(String unit, long bytes) {
        long divisor = 1L << (10 * (UNITS.indexOf(unit) + 1));
        if (bytes % divisor == 0) {
            return bytes == 0 ? "0" : bytes / divisor + unit;
        }
        return String.format(Locale.ROOT, "%.2f%s", (double) bytes / divisor, unit);
    }
}
