package weir.deploy.api.waste;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.query.Csv;
import weir.streams.views.index.TimeRange;
import weir.streams.views.waste.Waste;
import weir.streams.views.waste.WasteDimension;
import weir.streams.views.waste.WasteTally;
import weir.streams.views.waste.WasteTally.Row;

/** Writes waste as a table, as CSV or as JSON. */
record WasteText(WasteTally tally) {
    private static final int LONGEST_NAME = 32;

    String table() {
        int names = tally.by().size();
        var lines = new ArrayList<List<String>>();
        lines.add(line(Collections.nCopies(names, ""), "", WasteColumn::resource));
        lines.add(line(tally.by().stream().map(WasteDimension::title).toList(), "Runs", WasteColumn::title));
        for (Row row : tally.rows()) {
            lines.add(cells(
                    Lists.transform(
                            row.names(), name -> name.isEmpty() ? "(unknown)" : Words.shorten(name, LONGEST_NAME)),
                    row.waste()));
        }
        var total = new ArrayList<>(Collections.nCopies(names, ""));
        total.set(0, "Total");
        lines.add(cells(total, tally.total()));

        return TextTable.namesThenFigures(names, lines);
    }

    String csv() {
        var heading = new Row(Collections.nCopies(tally.by().size(), ""), "", Waste.NONE);
        return Csv.table(
                fields(heading).keySet(),
                tally.rows().stream().map(row -> fields(row).values()));
    }

    String json(TimeRange period, List<String> notes) {
        var answer = new LinkedHashMap<String, Object>();
        answer.put("start", period.start());
        answer.put("end", period.end());
        answer.put("by", tally.by().stream().map(WasteDimension::toString).toList());
        answer.put("rows", Lists.transform(tally.rows(), this::fields));
        answer.put("total", figures(tally.total()));
        answer.put("notes", notes);
        return Json.write(answer) + "\n";
    }

    private Map<String, @Nullable Object> fields(Row row) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (int at = 0; at < row.names().size(); at++) {
            String name = row.names().get(at);
            fields.put(tally.by().get(at).toString(), name.isEmpty() ? null : name);
        }
        fields.putAll(figures(row.waste()));
        if (tally.listsRuns()) {
            fields.put("run_key", row.runKey());
        }
        return fields;
    }

    private static Map<String, @Nullable Object> figures(Waste waste) {
        Map<String, @Nullable Object> figures = new LinkedHashMap<>();
        figures.put("runs", waste.runs());
        Stream.of(WasteColumn.values()).forEach(column -> figures.put(column.toString(), column.of(waste)));
        return figures;
    }

    private static List<String> cells(List<String> names, Waste waste) {
        return line(names, Long.toString(waste.runs()), column -> {
            Double hours = column.of(waste);
            return hours == null ? "-" : String.format(Locale.ROOT, "%.2f", hours);
        });
    }

    private static List<String> line(List<String> names, String runs, Function<WasteColumn, String> figure) {
        var cells = new ArrayList<>(names);
        cells.add(runs);
        Stream.of(WasteColumn.values()).map(figure).forEach(cells::add);
        return cells;
    }
}
