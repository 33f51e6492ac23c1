package weir.schemas.slurm;

import java.util.Locale;
import java.util.OptionalLong;

/** The text form of a db_index from Slurm 24.11 on: "s" and 13 Crockford base-32 digits. */
public final class Sluid {
    private static final String DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    private static final int LENGTH = 13;

    private Sluid() {}

    /** An auto-increment index of an older release has no cluster id in its top 12 bits. */
    public static boolean isSluid(long dbIndex) {
        return dbIndex >>> 52 != 0;
    }

    public static String format(long dbIndex) {
        var text = new StringBuilder("s");
        for (int digit = LENGTH - 1; digit >= 0; digit--) {
            text.append(DIGITS.charAt((int) (dbIndex >>> (5 * digit) & 31)));
        }
        return text.toString();
    }

    public static OptionalLong parse(String text) {
        if (text.length() != LENGTH + 1 || text.charAt(0) != 's') {
            return OptionalLong.empty();
        }
        String upper = text.toUpperCase(Locale.ROOT);
        long value = 0;
        for (int at = 1; at <= LENGTH; at++) {
            int digit = DIGITS.indexOf(upper.charAt(at));
            if (digit < 0) {
                return OptionalLong.empty();
            }
            value = value << 5 | digit;
        }
        return OptionalLong.of(value);
    }
}
