package weir.deploy.api.queue;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.Csv;
import weir.streams.views.waits.WaitDimension;
import weir.streams.views.waits.WaitFigure;
import weir.streams.views.waits.WaitTotals;

/** Writes the waits as a table, as CSV or as JSON. */
record WaitsText(WaitTotals totals, AskedPeriod period) {
    private static final List<WaitFigure> FIGURES = List.of(WaitFigure.values());

    String table() {
        if (totals.rows().isEmpty()) {
            return "No such run started " + (period.month() != null ? "in " : "from ") + period.describe() + ".\n";
        }
        int names = totals.by().size();
        var lines = new ArrayList<List<String>>();
        lines.add(line(totals.by().stream().map(WaitDimension::title), "Runs", WaitFigure::title));
        for (WaitTotals.Row row : totals.rows()) {
            lines.add(cells(row.names().stream().map(name -> Objects.toString(name, "(unknown)")), row));
        }
        lines.add(cells(
                Stream.concat(Stream.of("Total"), Collections.nCopies(names - 1, "").stream()), totals.total()));
        return TextTable.namesThenFigures(names, lines);
    }

    String csv() {
        return Csv.table(
                line(totals.by().stream().map(WaitDimension::toString), "runs", WaitsText::key),
                totals.rows().stream().map(row -> fields(row).values()));
    }

    String json() {
        var answer = new LinkedHashMap<String, Object>();
        answer.put("start", period.start());
        answer.put("end", period.end());
        answer.put("by", totals.by().stream().map(WaitDimension::toString).toList());
        answer.put("rows", Lists.transform(totals.rows(), this::fields));
        answer.put("total", fields(totals.total()));
        answer.put("notes", totals.notes());
        return Json.write(answer) + "\n";
    }

    private Map<String, @Nullable Object> fields(WaitTotals.Row row) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (int at = 0; at < row.names().size(); at++) {
            fields.put(
                    totals.by().get(at).toString(), Objects.toString(row.names().get(at), null));
        }
        fields.put("runs", row.runs());
        FIGURES.forEach(figure -> fields.put(key(figure), row.seconds().get(figure)));
        return fields;
    }

    private static List<String> cells(Stream<String> names, WaitTotals.Row row) {
        return line(names, Long.toString(row.runs()), figure -> {
            Long seconds = row.seconds().get(figure);
            return seconds == null ? "-" : Words.span(seconds);
        });
    }

    private static List<String> line(Stream<String> names, String runs, Function<WaitFigure, String> figure) {
        return Stream.of(names, Stream.of(runs), FIGURES.stream().map(figure))
                .flatMap(part -> part)
                .toList();
    }

    private static String key(WaitFigure figure) {
        return figure + "_seconds";
    }
}
