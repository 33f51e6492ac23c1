package weir.deploy.api.layout;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;

/** A page's tables as .xlsx. Its cells have types, so an account 0042 or a job =1+1 stays text, as it cannot in CSV. */
final class Spreadsheet {
    static final String TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

    /** In code points, so that even surrogate pairs fit the 32,767 characters of a cell. */
    private static final int LONGEST_TEXT = 16_000;

    record Sheet<T>(
            String name,
            List<PageColumn<T>> columns,
            List<T> rows,
            @Nullable T total,
            @Nullable String note) {}

    private Spreadsheet() {}

    static byte[] of(List<Sheet<?>> sheets, Formats formats) {
        var bytes = new ByteArrayOutputStream();
        try (var book = new Workbook(bytes, "Weir", null)) {
            for (Sheet<?> sheet : sheets) {
                write(sheet, book.newWorksheet(sheet.name()), formats);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private static <T> void write(Sheet<T> sheet, Worksheet out, Formats formats) {
        var rows = new ArrayList<>(sheet.rows());
        if (sheet.total() != null) {
            rows.add(sheet.total());
        }
        for (int x = 0; x < sheet.columns().size(); x++) {
            PageColumn<T> column = sheet.columns().get(x);
            String heading = column.heading
                    + switch (column.kind) {
                        case BYTES -> " (bytes)";
                        case DURATION -> " (seconds)";
                        case RATED, SHARE -> " (%)";
                        case TIME -> " (" + formats.zone() + ")";
                        default -> "";
                    };
            out.value(0, x, heading);
            out.style(0, x).bold().set();
            out.width(x, Math.min(60, Math.max(column.style().isEmpty() ? 20 : 10, heading.length() + 2)));
            for (int y = 1; y <= rows.size(); y++) {
                Object value = column.value.apply(rows.get(y - 1));
                if (value instanceof Number time && column.kind == PageColumn.Kind.TIME) {
                    out.value(y, x, formats.at(time.longValue()).toLocalDateTime());
                    out.style(y, x).format("yyyy-mm-dd hh:mm:ss").set();
                } else if (value instanceof Number number) {
                    out.value(y, x, Double.isFinite(number.doubleValue()) ? number : null);
                } else if (value != null) {
                    out.value(y, x, Words.shorten(PlainText.line(value.toString()), LONGEST_TEXT));
                    // It then stays text when somebody edits it.
                    out.style(y, x).format("@").set();
                }
            }
        }
        out.value(rows.size() + 2, 0, sheet.note());
        out.freezePane(0, 1);
    }
}
