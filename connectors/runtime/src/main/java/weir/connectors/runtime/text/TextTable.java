package weir.connectors.runtime.text;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Columns of aligned text. Each cell is shown as {@link PlainText#line}, and none is ever cut. Immutable. */
public final class TextTable {
    private final String gap;
    private final int[] widths;

    /**
     * @param gap the spaces between two cells
     * @param widths negative to align left, as in printf. Cells beyond these columns are not padded.
     */
    public TextTable(int gap, int... widths) {
        this.gap = " ".repeat(gap);
        this.widths = widths.clone();
    }

    /** The same table with each column widened to its longest cell. */
    public TextTable fitting(List<List<String>> rows) {
        return new TextTable(
                gap.length(),
                IntStream.range(0, widths.length)
                        .map(at -> Integer.signum(widths[at])
                                * rows.stream()
                                        .mapToInt(row -> row.get(at).length())
                                        .reduce(Math.abs(widths[at]), Math::max))
                        .toArray());
    }

    /** The rows in columns as wide as they need, each with a line feed at its end. */
    public String text(List<List<String>> rows) {
        return rows.stream().map(fitting(rows)::line).collect(joining("\n", "", "\n"));
    }

    /** The same for rows that begin with so many names, aligned left, and go on with figures, aligned right. */
    public static String namesThenFigures(int names, List<List<String>> rows) {
        int[] widths = IntStream.range(0, rows.get(0).size())
                .map(at -> at < names ? -1 : 1)
                .toArray();
        return new TextTable(2, widths).text(rows);
    }

    public String line(String... cells) {
        return line(Arrays.asList(cells));
    }

    /** A row without spaces or a line feed at its end. A cell that is too wide pushes the others to the right. */
    public String line(List<String> cells) {
        var line = new StringJoiner(gap);
        for (int at = 0; at < cells.size(); at++) {
            String cell = PlainText.line(cells.get(at));
            int width = at < widths.length ? widths[at] : 0;
            line.add(width < 0 ? Strings.padEnd(cell, -width, ' ') : Strings.padStart(cell, width, ' '));
        }
        return line.toString().stripTrailing();
    }
}
