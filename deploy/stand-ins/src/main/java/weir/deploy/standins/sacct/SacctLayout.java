package weir.deploy.standins.sacct;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.deploy.api.query.JobColumn;
import weir.deploy.api.query.JobColumn.Overflow;
import weir.deploy.api.query.Notation;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;

/**
 * sacct's lines. Unlike {@code weir jobs} it measures in bytes, and leaves control characters as they are.
 *
 * @param delimiter null for aligned columns
 */
record SacctLayout(
        List<JobColumn> columns,
        Notation notation,
        boolean hasHeader,
        @Nullable String delimiter,
        boolean endsWithDelimiter,
        Release release) {

    boolean hasAny(Set<String> names) {
        return columns.stream().map(JobColumn::name).anyMatch(names::contains);
    }

    String header() {
        if (!hasHeader) {
            return "";
        }
        if (delimiter != null) {
            return join(JobColumn::name);
        }
        return join(column -> pad(
                        column,
                        column.name().substring(0, Math.min(column.name().length(), room(column)))))
                + join(column -> "-".repeat(room(column)));
    }

    String line(Function<JobColumn, String> cell) {
        return join(column -> fit(column, cell.apply(column)));
    }

    private String fit(JobColumn column, String value) {
        boolean isCut = delimiter == null || (column.overflow() == Overflow.CUT && release.isBefore(Release.V24_11));
        if (!isCut) {
            return value;
        }
        byte[] bytes = value.getBytes(UTF_8);
        if (bytes.length <= room(column) || column.overflow() == Overflow.SPILL) {
            return delimiter == null ? pad(column, value) : value;
        }
        if (column.overflow() == Overflow.CUT) {
            throw new HandOver(
                    Reason.FIELD, "a time is wider than its column, which each release shows in its own way");
        }
        // A cut within a character leaves text that is not UTF-8, and the route hands that over.
        return new String(bytes, 0, room(column) - 1, UTF_8) + "+";
    }

    private String join(Function<JobColumn, String> cell) {
        var line = new StringBuilder();
        for (int at = 0; at < columns.size(); at++) {
            line.append(cell.apply(columns.get(at)));
            if (delimiter == null || endsWithDelimiter || at < columns.size() - 1) {
                line.append(delimiter == null ? " " : delimiter);
            }
        }
        return line.append('\n').toString();
    }

    private static String pad(JobColumn column, String value) {
        String padding = " ".repeat(Math.max(0, room(column) - value.getBytes(UTF_8).length));
        return column.width() < 0 ? value + padding : padding + value;
    }

    private static int room(JobColumn column) {
        return Math.abs(column.width());
    }
}
