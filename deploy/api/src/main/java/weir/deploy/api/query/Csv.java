package weir.deploy.api.query;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.Collection;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;

/** Writes CSV for programs. */
public final class Csv {
    private Csv() {}

    /** Null is an empty cell, and a number has no exponent. */
    public static String table(Collection<?> heading, Stream<? extends Collection<? extends @Nullable Object>> rows) {
        return rows.map(Csv::line).collect(joining("", line(heading), ""));
    }

    private static String line(Collection<? extends @Nullable Object> cells) {
        return cells.stream().map(Csv::cell).collect(joining(",", "", "\n"));
    }

    private static String cell(@Nullable Object value) {
        if (value == null) {
            return "";
        }
        if (value instanceof Number) {
            return new BigDecimal(value.toString()).stripTrailingZeros().toPlainString();
        }
        String printable = PlainText.line(value.toString());
        // A spreadsheet would run a cell that begins like a formula.
        return StringEscapeUtils.escapeCsv(printable.matches(" *[=+@-].*") ? "'" + printable : printable);
    }
}
