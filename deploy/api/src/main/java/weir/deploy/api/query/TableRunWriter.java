package weir.deploy.api.query;

import java.io.IOException;
import java.io.Writer;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.cli.protocol.ColumnSets;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** sacct's output, aligned or parsable. */
final class TableRunWriter implements RunWriter {
    static final Set<String> PARAMETERS =
            Set.of("columns", "header", "delimiter", "trailing_delimiter", "time_format", "units", "convert");

    private static final int LONGEST_DELIMITER = 100;
    private static final int LONGEST_LINE = 4_000_000;

    private final Writer out;
    private final List<JobColumn> columns;
    private final Notation notation;
    private final boolean header;
    /** Null for aligned columns. */
    private final @Nullable String delimiter;

    private final boolean trailingDelimiter;
    private final long now;

    TableRunWriter(Writer out, Parameters given, long now, ZoneId zone) {
        this.out = out;
        this.now = now;
        List<JobColumn> chosen = given.list("columns", JobColumns::parse);
        columns = chosen.isEmpty() ? JobColumns.parse(ColumnSets.DEFAULT) : chosen;
        notation = new Notation(
                given.get("time_format", TimeFormat.of(null, now, zone), format -> TimeFormat.of(format, now, zone)),
                given.optional("units", Notation::unit),
                given.flag("convert", true));
        header = given.flag("header", true);
        delimiter = given.text("delimiter");
        if (delimiter != null && delimiter.length() > LONGEST_DELIMITER) {
            throw ApiException.badRequest(
                    "the delimiter is longer than the limit of " + LONGEST_DELIMITER + " characters");
        }
        trailingDelimiter = given.flag("trailing_delimiter", false);
    }

    @Override
    public String contentType() {
        return "text/plain; charset=utf-8";
    }

    @Override
    public void begin() throws IOException {
        if (header && delimiter != null) {
            line(JobColumn::name);
        } else if (header) {
            line(column -> column.name().substring(0, Math.min(column.name().length(), Math.abs(column.width()))));
            line(column -> "-".repeat(Math.abs(column.width())));
        }
    }

    @Override
    public void beginRun(Run run, boolean itself, boolean withSteps) throws IOException {
        if (itself) {
            row(new Row(run, null, now));
        }
    }

    @Override
    public void addStep(Run run, Step step) throws IOException {
        row(new Row(run, step, now));
    }

    @Override
    public void endRun(boolean withSteps) {}

    @Override
    public void end(@Nullable String next, @Nullable Long examined) {}

    private void row(Row row) throws IOException {
        line(column -> {
            Object value = column.cell().of(row, notation);
            return value == null ? "" : harmless(value.toString());
        });
    }

    /** Scripts that read sacct -P get a name's line feeds and tabs from it, and do here. No other control passes. */
    private String harmless(String text) {
        return delimiter == null ? PlainText.line(text) : PlainText.keepingLines(text);
    }

    private void line(Function<JobColumn, String> cell) throws IOException {
        int length = 0;
        for (int at = 0; at < columns.size(); at++) {
            JobColumn column = columns.get(at);
            String value = cell.apply(column);
            length += value.length();
            if (length > LONGEST_LINE) {
                throw ApiException.badRequest(
                        "a line is longer than the limit of 4 million characters; ask for fewer columns");
            }
            if (delimiter == null) {
                out.write(column.fit(value));
                out.write(' ');
            } else {
                out.write(value);
                out.write(trailingDelimiter || at < columns.size() - 1 ? delimiter : "");
            }
        }
        out.write('\n');
    }
}
