package weir.connectors.runtime.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what someone probably meant to type. */
public final class Spelling {
    /** Nothing known is near a word this long, and comparing takes time. */
    private static final int LONGEST = 500;

    private Spelling() {}

    /** The nearest of the known words, unless even that is far off. */
    public static Optional<String> nearest(String typed, Collection<String> known) {
        if (typed.length() > LONGEST) {
            return Optional.empty();
        }
        return known.stream()
                .min(Comparator.comparingInt((String word) -> score(typed, word))
                        // A letter is more often left out than mistaken: staus is status, not stats.
                        .thenComparingInt(word -> -word.length())
                        .thenComparing(word -> word))
                .filter(word -> score(typed, word) <= Math.max(2, typed.length() / 2));
    }

    private static int score(String typed, String word) {
        int distance = LevenshteinDistance.getDefaultInstance().apply(typed.toLowerCase(Locale.ROOT), word);
        // A key at the wrong depth is as near as a slip of two letters.
        return word.endsWith("." + typed) || typed.endsWith("." + word) ? Math.min(2, distance) : distance;
    }
}
