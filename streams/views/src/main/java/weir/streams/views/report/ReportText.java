package weir.streams.views.report;

import java.util.ArrayList;
import java.util.List;
import org.apache.commons.text.WordUtils;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.TextTable;
import weir.streams.views.report.Report.Advice;
import weir.streams.views.report.Report.Figure;

/** A report as plain ASCII text of about 78 columns, for a terminal or a mail. It has no heading. */
public final class ReportText {
    private static final int WIDTH = 78;
    private static final int BAR = 20;
    private static final int MOST_FIGURES = 5;

    private ReportText() {}

    /** @param mostRows of a wider job, only this many nodes and GPUs are listed */
    public static String of(Report report, int mostRows) {
        var sections = new ArrayList<String>();
        sections.add(table(
                        report.figures().stream()
                                .map(figure -> List.of(figure.label(), bar(figure), percent(figure), figure.detail()))
                                .toList(),
                        mostRows)
                + energy(report.energy()));
        if (report.nodes().size() > 1) {
            sections.add(nodes(report, mostRows));
        }
        if (report.gpus().size() > 1) {
            sections.add(gpus(report, mostRows));
        }
        if (!report.advice().isEmpty()) {
            sections.add("Advice\n"
                    + String.join(
                            "\n",
                            report.advice().stream().map(ReportText::advice).toList()));
        }
        sections.add(wrap(String.join(" ", report.footnotes()), "", ""));
        sections.removeIf(String::isEmpty);
        return String.join("\n", sections);
    }

    private static String energy(Report.@Nullable Energy energy) {
        String indent = " ".repeat("  GPU memory ".length());
        return energy == null ? "" : wrap(energy.text() + " (" + energy.detail() + ")", "  Energy     ", indent);
    }

    private static String nodes(Report report, int mostRows) {
        var rows = report.nodes().stream()
                .map(node -> row(node.name(), node.cpu(), node.memory()))
                .toList();
        return "CPU and memory by node\n" + table(rows, mostRows);
    }

    private static String gpus(Report report, int mostRows) {
        var rows = report.gpus().stream()
                .map(gpu -> row(gpu.node() + " GPU " + gpu.name(), gpu.utilization(), gpu.memory()))
                .toList();
        return "Utilisation and memory by GPU\n" + table(rows, mostRows);
    }

    private static List<String> row(String name, Figure use, Figure memory) {
        String share = memory.percent() == null ? "memory unknown" : memory.detail();
        return List.of(name, bar(use), percent(use), share);
    }

    private static String advice(Advice advice) {
        String mark = advice.severity() == Report.Severity.HIGH ? "  ! " : "  - ";
        String text = wrap(advice.text(), mark, "    ");
        return advice.sbatch() == null ? text : text + "      " + PlainText.line(advice.sbatch()) + "\n";
    }

    private static String bar(Figure figure) {
        int filled = figure.filled(BAR);
        return "[" + "#".repeat(filled) + (figure.percent() == null ? " " : ".").repeat(BAR - filled) + "]";
    }

    private static String percent(Figure figure) {
        return String.format("%7s ", figure.percentText());
    }

    private static String table(List<List<String>> rows, int mostRows) {
        TextTable table = new TextTable(1, -"GPU memory".length()).fitting(rows);
        int shown = Math.min(rows.size(), Math.max(mostRows, MOST_FIGURES));
        var text = new StringBuilder();
        rows.subList(0, shown)
                .forEach(row -> text.append("  ").append(table.line(row)).append('\n'));
        return shown == rows.size() ? text.toString() : text + "  and " + (rows.size() - shown) + " more\n";
    }

    private static String wrap(String text, String first, String indent) {
        String line = PlainText.excerpt(text, Integer.MAX_VALUE);
        return line.isEmpty() ? "" : first + WordUtils.wrap(line, WIDTH - indent.length(), "\n" + indent, false) + "\n";
    }
}
