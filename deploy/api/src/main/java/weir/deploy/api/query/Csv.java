package weir.deploy.api.query;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes CSV for programs. */
public final class Csv {
    public static final String TYPE = "text/csv; charset=utf-8";

    private Csv() {}

    /** With its line feed. Null is an empty cell, and a number has no exponent. */
    public static String line(List<? extends @Nullable Object> cells) {
        return cells.stream().map(Csv::cell).collect(joining(",", "", "\n"));
    }

    private static String cell(@Nullable Object value) {
        if (value == null) {
            return "";
        }
        if (value instanceof Number) {
            return new BigDecimal(value.toString()).stripTrailingZeros().toPlainString();
        }
        return CsvCells.name(value.toString());
    }
}
