package weir.deploy.tests.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** One row of the table of figures. Its texts are given as for {@link #format}. */
final class Row {
    static final String HEADER = """
            | Measure | Weir | Baseline | Result | Spread | Target | Reached | Settings that are not the default |
            |---|---|---|---|---|---|---|---|""";

    private static final int COLUMNS = 8;

    private final String measure;
    private final List<String> settings = new ArrayList<>();
    private String weir = "";
    private String baseline = "";
    private String result = "";
    private String spread = "one run";
    private String target = "";
    private String reached = "";
    private double ratio = Double.NaN;

    private Row(String measure) {
        this.measure = measure;
    }

    static Row of(String measure, Object... values) {
        return new Row(format(measure, values));
    }

    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    /** Whether a line of a benchmark's output came from {@link #print}. */
    static boolean isOne(String line) {
        return line.startsWith("| ") && line.chars().filter(c -> c == '|').count() == COLUMNS + 1;
    }

    Row weir(String text, Object... values) {
        weir = format(text, values);
        return this;
    }

    /** @param figure formats one sample, such as {@code %.1f ms} */
    Row median(String figure, Samples samples) {
        return weir(figure, samples.median()).spread("%s", samples.spread(figure));
    }

    /** Both medians, both spreads, and the ratio of the medians. */
    Row compare(String figure, Samples own, String other, Samples others) {
        ratio = own.median() / others.median();
        median(figure, own).baseline("%s, %s", other, format(figure, others.median()));
        if (own.size() > 1 || others.size() > 1) {
            spread("%s; baseline %s", own.spread(figure), others.spread(figure));
        }
        return result("%.2f×", ratio);
    }

    Row baseline(String text, Object... values) {
        baseline = format(text, values);
        return this;
    }

    Row result(String text, Object... values) {
        result = format(text, values);
        return this;
    }

    Row spread(String text, Object... values) {
        spread = format(text, values);
        return this;
    }

    Row target(String text, boolean isReached) {
        target = text;
        reached = isReached ? "yes" : "**no**";
        return this;
    }

    /** A target for the ratio of {@link #compare}. */
    Row atMost(double most) {
        return target(format("at most %s×", most).replace(".0×", "×"), ratio <= most);
    }

    /** The target for the service's memory. */
    Row underOneGigabyte(long megabytes) {
        return target("under 1 GB", megabytes < 1000);
    }

    /** Takes the very map that Weir was given, so that the row cannot say something else. */
    Row settings(Map<String, ?> changed) {
        new TreeMap<>(changed).forEach((key, value) -> settings.add("`" + key + ": " + value + "`"));
        return this;
    }

    /** For what is no configuration key. An empty text adds nothing. */
    Row settings(String text) {
        if (!text.isEmpty()) {
            settings.add(text);
        }
        return this;
    }

    void print() {
        var cells = List.of(measure, weir, baseline, result, spread, target, reached, String.join(", ", settings));
        System.out.println(cells.stream().collect(joining(" | ", "| ", " |")));
    }
}
