package weir.deploy.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds what someone probably meant to type. */
public final class Spelling {
    private Spelling() {}

    /** The nearest of the known words, unless even that is far off. */
    public static Optional<String> nearest(String typed, Collection<String> known) {
        return known.stream()
                .min(Comparator.comparingInt((String word) -> score(typed, word))
                        // A letter is more often left out than mistaken: staus is status, not stats.
                        .thenComparingInt(word -> -word.length())
                        .thenComparing(word -> word))
                .filter(word -> score(typed, word) <= Math.max(2, typed.length() / 2));
    }

    private static int score(String typed, String word) {
        int distance = distance(typed.toLowerCase(Locale.ROOT), word);
        // A key at the wrong depth is as near as a slip of two letters.
        return word.endsWith("." + typed) || typed.endsWith("." + word) ? Math.min(2, distance) : distance;
    }

    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
