package weir.streams.fold;

import org.jspecify.annotations.Nullable;

/** Reads the counts and times that sources pass as text. */
public final class Numbers {
    private static final int MOST_DIGITS = 18;

    private Numbers() {}

    /** Null unless the text is a plain whole number. */
    public static @Nullable Long parse(@Nullable String text) {
        if (text == null || text.isEmpty() || text.length() > MOST_DIGITS) {
            return null;
        }
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) < '0' || text.charAt(at) > '9') {
                return null;
            }
        }
        return Long.valueOf(text);
    }

    /** Slurm writes 0 for a time, id or count that a job does not have. */
    public static @Nullable Long positive(@Nullable Long value) {
        return value == null || value <= 0 ? null : value;
    }
}
