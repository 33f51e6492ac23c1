package weir.deploy.api.query;

import org.apache.commons.text.StringEscapeUtils;
import weir.connectors.runtime.text.PlainText;

/** Writes users' text into CSV. */
public final class CsvCells {
    private CsvCells() {}

    /** A spreadsheet would run a cell that begins like a formula. */
    public static String name(String name) {
        String printable = PlainText.line(name);
        return StringEscapeUtils.escapeCsv(printable.matches(" *[=+@-].*") ? "'" + printable : printable);
    }
}
