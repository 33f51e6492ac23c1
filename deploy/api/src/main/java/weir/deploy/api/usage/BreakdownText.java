package weir.deploy.api.usage;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.TextTable;
import weir.deploy.api.query.Csv;
import weir.schemas.avro.Usage;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;

/** Writes a breakdown as a table, as CSV or as JSON. */
record BreakdownText(Breakdown breakdown, List<? extends UsageFigure> columns) {

    String table() {
        int names = breakdown.by().size();
        var lines = new ArrayList<List<String>>();
        lines.add(Stream.concat(
                        breakdown.by().stream().map(Dimension::title),
                        columns.stream().map(UsageFigure::title))
                .toList());
        breakdown.rows().forEach(row -> lines.add(cells(row.names(), row.total())));
        var total = new ArrayList<>(Collections.nCopies(names, " "));
        total.set(0, "Total");
        lines.add(cells(total, breakdown.total()));

        return TextTable.namesThenFigures(names, lines);
    }

    String csv() {
        return Csv.table(
                Stream.concat(breakdown.by().stream(), columns.stream()).toList(),
                breakdown.rows().stream()
                        .map(row -> fields(row.names(), row.total()).values()));
    }

    String json() {
        var answer = new LinkedHashMap<String, Object>();
        answer.put("start", breakdown.start());
        answer.put("end", breakdown.end());
        answer.put("by", breakdown.by().stream().map(Dimension::toString).toList());
        answer.put("rows", rows());
        answer.put("total", total());
        answer.put("notes", breakdown.notes());
        return Json.write(answer) + "\n";
    }

    List<Map<String, @Nullable Object>> rows() {
        return Lists.transform(breakdown.rows(), row -> {
            Map<String, @Nullable Object> fields = fields(row.names(), row.total());
            if (row.leavesOutChildren()) {
                fields.put("leaves_out_children", true);
            }
            return fields;
        });
    }

    Map<String, @Nullable Object> total() {
        return fields(List.of(), breakdown.total());
    }

    private Map<String, @Nullable Object> fields(List<String> names, Usage total) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            fields.put(breakdown.by().get(i).toString(), names.get(i).isEmpty() ? null : names.get(i));
        }
        columns.forEach(column -> fields.put(column.toString(), column.of(total)));
        return fields;
    }

    private List<String> cells(List<String> names, Usage total) {
        return Stream.concat(
                        names.stream().map(name -> name.isEmpty() ? "(unknown)" : name),
                        columns.stream().map(column -> cell(column.of(total))))
                .toList();
    }

    private static String cell(@Nullable Number figure) {
        if (figure == null) {
            return "-";
        }
        return figure instanceof Double decimal ? String.format(Locale.ROOT, "%.2f", decimal) : figure.toString();
    }
}
