package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import weir.connectors.notify.mail.Headline.Tone;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.streams.views.report.Report;
import weir.streams.views.report.ReportText;

/** A run's report for a template: ready-made text, and the same in pieces for HTML. */
final class ReportView {
    private static final int MOST_ROWS = 16;

    private ReportView() {}

    static Map<String, Object> of(Report report) {
        var tables = new ArrayList<Map<String, Object>>();
        if (report.nodes().size() > 1) {
            tables.add(table(
                    "Node",
                    "CPU",
                    report.nodes().stream()
                            .map(node -> row(node.name(), node.cpu(), node.memory()))
                            .toList()));
        }
        if (report.gpus().size() > 1) {
            tables.add(table(
                    "GPU",
                    "Use",
                    report.gpus().stream()
                            .map(gpu -> row(gpu.node() + " GPU " + gpu.name(), gpu.utilization(), gpu.memory()))
                            .toList()));
        }
        Report.Energy energy = report.energy();
        return Map.of(
                "text", ReportText.of(report, MOST_ROWS).stripTrailing(),
                "figures", report.figures().stream().map(ReportView::figure).toList(),
                "energy", energy == null ? false : Map.of("text", energy.text(), "detail", energy.detail()),
                "tables", tables,
                "advice", report.advice().stream().map(ReportView::advice).toList(),
                "notes", PlainText.line(String.join(" ", report.footnotes())));
    }

    private static Map<String, Object> figure(Report.Figure figure) {
        int filled = figure.filled(100);
        return Map.of(
                "label",
                figure.label(),
                "percent",
                figure.percentText(),
                "detail",
                figure.detail(),
                "known",
                figure.percent() != null,
                "filled",
                filled == 0 ? "" : filled + "%",
                "unfilled",
                filled < 100);
    }

    private static Map<String, Object> advice(Report.Advice advice) {
        return Map.of(
                "text", PlainText.line(advice.text()),
                "sbatch", PlainText.line(requireNonNullElse(advice.sbatch(), "")),
                "colour", (advice.severity() == Report.Severity.HIGH ? Tone.BAD : Tone.WARNING).colour());
    }

    private static Map<String, Object> table(String subject, String use, List<Map<String, String>> rows) {
        int shown = Math.min(rows.size(), MOST_ROWS);
        return Map.of(
                "subject",
                subject,
                "use",
                use,
                "rows",
                rows.subList(0, shown),
                "more",
                shown == rows.size() ? "" : Words.number(rows.size() - shown));
    }

    private static Map<String, String> row(String name, Report.Figure use, Report.Figure memory) {
        return Map.of(
                "name",
                PlainText.line(name),
                "percent",
                use.percentText(),
                "memory",
                memory.percent() == null ? "unknown" : memory.detail());
    }
}
