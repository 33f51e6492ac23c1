package weir.streams.views.alerts;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.AlertFinding;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.Run;
import weir.streams.views.report.AdviceText;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.report.RuleSyntax;

/**
 * What a mail says of a rule.
 *
 * @param line what it says of each run
 */
record RuleWording(String title, List<AdviceText> text, List<AdviceText> line, String sbatch) {
    static final List<String> PARTS = List.of("title", "text", "line", "sbatch");
    private static final int LONGEST_NAME = 80;
    private static final int LONGEST_DETAIL = 300;

    static RuleWording blank(String title) {
        return new RuleWording(title, List.of(), List.of(), "");
    }

    RuleWording with(Map<?, ?> changes, FactSet ofText, FactSet ofLine) {
        Object newTitle = changes.get("title");
        Object newSbatch = changes.get("sbatch");
        var wording = new RuleWording(
                newTitle == null ? title : String.join(" ", RuleSyntax.strings(newTitle)),
                parse(changes.get("text"), ofText, text),
                parse(changes.get("line"), ofLine, line),
                newSbatch == null
                        ? sbatch
                        : String.join(" ", RuleSyntax.strings(newSbatch))
                                .replaceFirst("^#SBATCH", "")
                                .strip());
        if (wording.text.isEmpty()) {
            throw new IllegalArgumentException("a new rule needs a text");
        }
        return wording;
    }

    AlertFinding finding(String rule, RuleFacts facts, List<AlertLine> lines, long unlisted) {
        return new AlertFinding(rule, title, fill(text, facts, " "), lines, unlisted, sbatch.isEmpty() ? null : sbatch);
    }

    AlertLine line(Run run, RuleFacts facts) {
        String name = run.getJobName();
        return new AlertLine(
                run.getDisplayId(),
                Words.shorten(fill(line, facts, "; "), LONGEST_DETAIL),
                run.getRunKey(),
                name == null ? null : Words.shorten(name, LONGEST_NAME),
                null,
                null);
    }

    private static List<AdviceText> parse(@Nullable Object given, FactSet facts, List<AdviceText> otherwise) {
        return given == null
                ? otherwise
                : RuleSyntax.strings(given).stream()
                        .map(piece -> AdviceText.parse(piece, facts::named))
                        .toList();
    }

    private static String fill(List<AdviceText> pieces, RuleFacts facts, String between) {
        return pieces.stream().flatMap(piece -> piece.fill(facts).stream()).collect(Collectors.joining(between));
    }
}
