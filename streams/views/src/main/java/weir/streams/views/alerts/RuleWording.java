package weir.streams.views.alerts;

import java.util.List;
import java.util.Map;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.AlertFinding;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.Run;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.report.RuleSyntax;
import weir.streams.views.report.RuleText;

/**
 * What a mail says of a rule.
 *
 * @param line what it says of each run
 */
record RuleWording(String title, List<RuleText> text, List<RuleText> line, RuleText sbatch) {
    static final List<String> PARTS = List.of("title", "text", "line", "sbatch");
    private static final int LONGEST_NAME = 80;
    private static final int LONGEST_DETAIL = 300;

    static RuleWording blank(String title) {
        return new RuleWording(title, List.of(), List.of(), RuleText.NONE);
    }

    RuleWording with(Map<?, ?> changes, FactSet ofText, FactSet ofLine) {
        Object newTitle = changes.get("title");
        Object newText = changes.get("text");
        Object newLine = changes.get("line");
        Object newSbatch = changes.get("sbatch");
        var wording = new RuleWording(
                newTitle == null ? title : String.join(" ", RuleSyntax.strings(newTitle)),
                newText == null ? text : RuleText.parseAll(newText, ofText::named),
                newLine == null ? line : RuleText.parseAll(newLine, ofLine::named),
                newSbatch == null ? sbatch : RuleText.parseOptions(newSbatch, ofText::named));
        if (wording.text.isEmpty()) {
            throw new IllegalArgumentException("a new rule needs a text");
        }
        return wording;
    }

    AlertFinding finding(String rule, RuleFacts facts, List<AlertLine> lines, long unlisted) {
        return new AlertFinding(
                rule,
                title,
                RuleText.fillAll(text, facts, " "),
                lines,
                unlisted,
                sbatch.fill(facts).orElse(null));
    }

    AlertLine line(Run run, RuleFacts facts) {
        String name = run.getJobName();
        return new AlertLine(
                run.getDisplayId(),
                Words.shorten(RuleText.fillAll(line, facts, "; "), LONGEST_DETAIL),
                run.getRunKey(),
                name == null ? null : Words.shorten(name, LONGEST_NAME),
                null,
                null);
    }
}
