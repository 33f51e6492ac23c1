package weir.connectors.runtime.text;

import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.commons.text.WordUtils;

/** Numbers and sentences as they stand in a mail, a page or a message. */
public final class Words {
    private static final int WIDTH = 76;

    private Words() {}

    public static String shorten(String text, int longest) {
        return text.codePointCount(0, text.length()) <= longest
                ? text
                : text.substring(0, text.offsetByCodePoints(0, longest - 1)) + "…";
    }

    public static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    public static String count(long count, String noun) {
        return count(count, noun, noun + "s");
    }

    public static String count(long count, String singular, String plural) {
        return number(count) + " " + noun(count, singular, plural);
    }

    public static String noun(long count, String singular, String plural) {
        return count == 1 ? singular : plural;
    }

    /** Names from outside, for a sentence: "a, b, c and 7 more". */
    public static String firstFew(Collection<String> names, int most) {
        return names.stream().limit(most).map(PlainText::line).collect(Collectors.joining(", "))
                + (names.size() > most ? " and " + (names.size() - most) + " more" : "");
    }

    /** The two largest units, for a sentence: 2 h 5 min. */
    public static String span(long seconds) {
        long[] amounts = {seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60};
        String[] units = {" d", " h", " min", " s"};
        int first = 0;
        while (first < 3 && amounts[first] == 0) {
            first++;
        }
        String text = amounts[first] + units[first];
        return first == 3 || amounts[first + 1] == 0 ? text : text + " " + amounts[first + 1] + units[first + 1];
    }

    /** Breaks a paragraph into lines at its spaces. */
    public static String wrap(String paragraph) {
        return WordUtils.wrap(paragraph, WIDTH, "\n", false);
    }
}
