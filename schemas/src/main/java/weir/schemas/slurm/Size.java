package weir.schemas.slurm;

import com.google.common.primitives.Longs;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Pattern;

/** Sizes as Slurm writes them, in powers of 1024. */
public final class Size {
    public static final long KIB = 1024;
    public static final long MIB = KIB * KIB;
    public static final long GIB = MIB * KIB;

    private static final int PLAIN_DIGITS = 12;
    private static final int USUAL_DIGITS = 9;
    /** Reading a decimal takes time by the square of its length. */
    private static final int LONGEST = 100;

    private static final String UNITS = "KMGTP";
    private static final Pattern TEXT = Pattern.compile("(\\d+(?:\\.\\d+)?)([KMGTP]?)", Pattern.CASE_INSENSITIVE);

    private Size() {}

    /** Reads 3136K or 1.50G as bytes. A bare number counts in {@code bareUnit}. */
    public static long parse(String text, long bareUnit) {
        // The ledger reads several plain counts for every event.
        Long plain = text.length() <= PLAIN_DIGITS ? Longs.tryParse(text) : null;
        if (plain != null && plain >= 0 && bareUnit <= MIB) {
            return plain * bareUnit;
        }
        long usual = parseUsual(text);
        if (usual >= 0) {
            return usual;
        }
        if (text.length() > LONGEST) {
            throw new IllegalArgumentException("a size is longer than the limit of " + LONGEST + " characters");
        }
        var match = TEXT.matcher(text.strip());
        if (!match.matches()) {
            throw new IllegalArgumentException("\"" + text + "\" is not a size; write it like 512M or 1.5G");
        }
        String unit = match.group(2).toUpperCase(Locale.ROOT);
        long factor = unit.isEmpty() ? bareUnit : 1L << (10 * (UNITS.indexOf(unit) + 1));
        var bytes = new BigDecimal(match.group(1))
                .multiply(BigDecimal.valueOf(factor))
                .setScale(0, RoundingMode.HALF_UP);
        if (bytes.toBigInteger().bitLength() >= Long.SIZE) {
            throw new IllegalArgumentException("\"" + text + "\" is too large a size");
        }
        return bytes.longValue();
    }

    /** Up to nine digits with K, M or G, as in nearly every row. -1 for anything else. */
    private static long parseUsual(String text) {
        int last = text.length() - 1;
        int unit = last < 1 || last > USUAL_DIGITS ? -1 : "KMG".indexOf(text.charAt(last));
        long digits = 0;
        long scale = 1;
        boolean inFraction = false;
        for (int at = 0; unit >= 0 && at < last; at++) {
            char next = text.charAt(at);
            if (next >= '0' && next <= '9') {
                digits = digits * 10 + next - '0';
                scale *= inFraction ? 10 : 1;
            } else if (next == '.' && !inFraction && at > 0 && at < last - 1) {
                inFraction = true;
            } else {
                return -1;
            }
        }
        return unit < 0 ? -1 : ((digits << (10 * (unit + 1))) + scale / 2) / scale;
    }

    /** As sacct shows it: the unit goes up only while that is exact to a half, so 1536M is 1.50G and 1600M stays. */
    public static String format(long bytes) {
        return format(bytes, 0);
    }

    /** @param from the unit of the amount: 0 for bytes, 1 for K and so on */
    public static String format(double amount, int from) {
        double value = amount;
        int unit = from;
        while (value >= KIB && (long) value % (KIB / 2) == 0 && unit < UNITS.length()) {
            value /= KIB;
            unit++;
        }
        return withUnit(value, unit);
    }

    /**
     * As sacct shows energy and frequencies, in steps of 1,000: 101.63K.
     *
     * @param unit of the amount: 0 for none, 1 for K and so on
     */
    public static String inThousands(long amount, int unit) {
        double value = amount;
        int shown = unit;
        for (; value >= 1000 && shown < UNITS.length(); shown++) {
            value /= 1000;
        }
        return withUnit(value, shown);
    }

    /** A whole number, or two places. Unlike Java, C rounds the exact value, and a tie to the even digit. */
    public static String withUnit(double value, int unit) {
        String suffix = unit == 0 || value == 0 ? "" : UNITS.substring(unit - 1, unit);
        return (value == Math.rint(value) ? Long.toString((long) value) : twoPlaces(value)) + suffix;
    }

    public static String twoPlaces(double value) {
        return new BigDecimal(value).setScale(2, RoundingMode.HALF_EVEN).toPlainString();
    }

    /** For people: 14.86 GiB. */
    public static String readable(long bytes) {
        int unit = Math.min(UNITS.length(), Math.max(0, 63 - Long.numberOfLeadingZeros(bytes)) / 10);
        if (unit == 0) {
            return bytes + " B";
        }
        return String.format(Locale.ROOT, "%.2f %ciB", (double) bytes / (1L << (10 * unit)), UNITS.charAt(unit - 1));
    }
}
