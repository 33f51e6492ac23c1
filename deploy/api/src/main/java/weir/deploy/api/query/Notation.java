package weir.deploy.api.query;

import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.Parameters;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;

/**
 * How times and sizes are written.
 *
 * @param unit one of K, M, G, T and P for every size, or null for sacct's own choice
 * @param convert false to keep each size in the unit in which Slurm stores it
 */
public record Notation(LongFunction<String> times, @Nullable String unit, boolean convert) {
    private static final String UNITS = "KMGTP";
    private static final int KILO = 1;
    private static final int MEGA = 2;

    public static String unit(String text) {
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
        return bytes == null ? null : size(bytes, 0);
    }

    /** What a job asked for or was given, which Slurm stores in MiB. */
    String granted(long bytes) {
        return size((double) bytes / Size.MIB, MEGA);
    }

    /** What a step read or wrote, which sacct counts in MiB. */
    String transferred(long bytes) {
        return bytes > Size.MIB || bytes == 0 ? granted(bytes) : Size.twoPlaces((double) bytes / Size.MIB) + "M";
    }

    /** One amount of a TRESUsage column. */
    String usage(String resource, long amount) {
        if (resource.equals("cpu")) {
            return SlurmTime.formatDuration(amount / 1000);
        }
        return resource.endsWith("/gpuutil") ? Long.toString(amount) : size(amount, 0);
    }

    @Nullable
    String energy(@Nullable Long joules) {
        return joules == null ? null : decimal(joules, 0);
    }

    @Nullable
    String frequency(@Nullable Long kilohertz) {
        return kilohertz == null ? null : decimal(kilohertz, KILO);
    }

    @Nullable
    String tres(@Nullable String text) {
        if (text == null || (unit == null && convert)) {
            return text;
        }
        Map<String, Long> counts = Tres.parse(text).counts();
        var converted = new StringJoiner(",");
        for (String entry : Parameters.split(text)) {
            String name = entry.substring(0, Math.max(0, entry.lastIndexOf('=')));
            Long count = counts.get(name);
            converted.add(count != null && Tres.isSize(name) ? name + "=" + size(count, MEGA) : entry);
        }
        return converted.toString();
    }

    private String size(double amount, int from) {
        return unit == null && convert ? Size.format(amount, from) : fixed(amount, from, Size.KIB);
    }

    private String decimal(long amount, int from) {
        return unit == null && convert ? Size.inThousands(amount, from) : fixed((double) amount, from, 1000);
    }

    /** One step at a time, so that it rounds as sacct does. */
    private String fixed(double amount, int from, long step) {
        int to = unit == null ? from : UNITS.indexOf(unit) + 1;
        double value = amount;
        for (int left = Math.abs(to - from); left > 0; left--) {
            value = to > from ? value / step : value * step;
        }
        return Size.withUnit(value, to);
    }
}
