package weir.streams.views.report;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.streams.views.report.Report.Advice;
import weir.streams.views.report.Report.Severity;

/**
 * One piece of advice, and when to give it.
 *
 * @param replaces the rule whose place this one takes, on the clusters and partitions that it names
 */
record AdviceRule(
        String name,
        Map<RuleFact, Predicate<RuleFacts>> when,
        Severity severity,
        List<RuleText> text,
        RuleText sbatch,
        boolean enabled,
        @Nullable String replaces) {

    private static final List<String> KEYS = List.of("when", "severity", "text", "sbatch", "enabled", "replaces");

    static AdviceRule blank(String name) {
        return new AdviceRule(name, Map.of(), Severity.NORMAL, List.of(), RuleText.NONE, true, null);
    }

    /** This rule under a name, with the changes in a YAML mapping. Tests in `when` are changed one by one. */
    AdviceRule with(String newName, Map<?, ?> changes) {
        RuleSyntax.requireKnown(changes, KEYS);
        var tests = RuleSyntax.tests(when, changes, "when", AdviceFact::named);
        Object newText = changes.get("text");
        Object newSbatch = changes.get("sbatch");
        Object replaced = changes.get("replaces");
        var rule = new AdviceRule(
                newName,
                tests,
                RuleSyntax.either(changes, "severity", "high", "normal", severity == Severity.HIGH)
                        ? Severity.HIGH
                        : Severity.NORMAL,
                newText == null ? text : RuleText.parseAll(newText, AdviceFact::named),
                newSbatch == null ? sbatch : RuleText.parseOptions(newSbatch, AdviceFact::named),
                RuleSyntax.either(changes, "enabled", "true", "false", enabled || replaced != null),
                replaced == null ? null : replaced.toString());
        if (rule.text.isEmpty()) {
            throw new IllegalArgumentException("a new rule needs a text; to change a stock rule, check its name");
        }
        return rule;
    }

    boolean inScope(AdviceFacts facts) {
        return when.getOrDefault(AdviceFact.CLUSTER, any -> true).test(facts)
                && when.getOrDefault(AdviceFact.PARTITION, any -> true).test(facts);
    }

    Optional<Advice> advise(AdviceFacts facts) {
        if (!enabled || !when.values().stream().allMatch(test -> test.test(facts))) {
            return Optional.empty();
        }
        String sentences = RuleText.fillAll(text, facts, " ");
        String line = sbatch.fill(facts).map(options -> "#SBATCH " + options).orElse(null);
        return sentences.isEmpty() ? Optional.empty() : Optional.of(new Advice(name, severity, sentences, line));
    }
}
