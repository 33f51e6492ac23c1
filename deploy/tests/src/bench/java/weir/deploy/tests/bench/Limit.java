package weir.deploy.tests.bench;

import java.util.Locale;

/** One row of the table of limits. */
record Limit(String measure, String weir, String baseline, String result, String reach, boolean reached) {
    static final String HEADER = "| Measure | Weir | Baseline | Result | Reach | Reached |\n|---|---|---|---|---|---|";

    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    @Override
    public String toString() {
        return "| " + String.join(" | ", measure, weir, baseline, result, reach, reached ? "yes" : "**no**") + " |";
    }
}
