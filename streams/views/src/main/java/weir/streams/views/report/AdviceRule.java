package weir.streams.views.report;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.streams.views.report.Report.Advice;
import weir.streams.views.report.Report.Severity;

/**
 * One piece of advice, and when to give it.
 *
 * @param replaces the rule that this one stands in for, on the clusters and partitions that it names
 */
record AdviceRule(
        String name,
        Map<AdviceFact, Predicate<AdviceFacts>> when,
        Severity severity,
        List<AdviceText> text,
        AdviceText sbatch,
        boolean enabled,
        @Nullable String replaces) {

    private static final List<String> KEYS = List.of("when", "severity", "text", "sbatch", "enabled", "replaces");

    static AdviceRule blank(String name) {
        return new AdviceRule(name, Map.of(), Severity.NORMAL, List.of(), AdviceText.parse(""), true, null);
    }

    /** This rule under a name, with the changes in a YAML mapping. Tests in `when` are changed one by one. */
    AdviceRule with(String newName, Map<?, ?> changes) {
        for (Object key : changes.keySet()) {
            if (!KEYS.contains(String.valueOf(key))) {
                throw new IllegalArgumentException(
                        "\"" + key + "\" is not a part of a rule; the parts are " + String.join(", ", KEYS));
            }
        }
        var tests = new EnumMap<AdviceFact, Predicate<AdviceFacts>>(AdviceFact.class);
        tests.putAll(when);
        mapping(changes.get("when"), "when").forEach((key, test) -> {
            var fact = AdviceFact.named(String.valueOf(key));
            if (test == null) {
                throw new IllegalArgumentException("when." + key + " is empty; write any to drop the test");
            }
            tests.put(fact, AdviceCondition.parse(fact, String.join(" or ", strings(test))));
        });
        Object newText = changes.get("text");
        Object newSbatch = changes.get("sbatch");
        Object replaced = changes.get("replaces");
        var rule = new AdviceRule(
                newName,
                tests,
                either(changes, "severity", "high", "normal", severity == Severity.HIGH)
                        ? Severity.HIGH
                        : Severity.NORMAL,
                newText == null
                        ? text
                        : strings(newText).stream().map(AdviceText::parse).toList(),
                newSbatch == null
                        ? sbatch
                        : AdviceText.parse(String.join(" ", strings(newSbatch)).replaceFirst("^#SBATCH", "")),
                either(changes, "enabled", "true", "false", enabled || replaced != null),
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
        String sentences =
                text.stream().flatMap(piece -> piece.fill(facts).stream()).collect(Collectors.joining(" "));
        String line = sbatch.fill(facts).map(options -> "#SBATCH " + options).orElse(null);
        return sentences.isEmpty() ? Optional.empty() : Optional.of(new Advice(name, severity, sentences, line));
    }

    static Map<?, ?> mapping(@Nullable Object value, String what) {
        if (value == null) {
            return Map.of();
        }
        if (value instanceof Map<?, ?> map) {
            return map;
        }
        throw new IllegalArgumentException(what + " must be a mapping, not \"" + value + "\"");
    }

    private static List<String> strings(Object value) {
        List<?> items = value instanceof List<?> list ? list : List.of(value);
        if (items.stream().anyMatch(item -> item instanceof Map)) {
            throw new IllegalArgumentException("YAML read " + value + " as a mapping; put the text in quotes");
        }
        return items.stream().map(String::valueOf).toList();
    }

    private static boolean either(Map<?, ?> changes, String key, String yes, String no, boolean otherwise) {
        Object value = changes.get(key);
        if (value == null) {
            return otherwise;
        }
        if (!List.of(yes, no).contains(value.toString())) {
            throw new IllegalArgumentException(key + " is \"" + value + "\"; write " + yes + " or " + no);
        }
        return value.toString().equals(yes);
    }
}
