package weir.streams.views.report;

import com.google.common.collect.Lists;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The stock advice in advice.yaml, with a site's changes and additions, which have the same form. */
public final class AdviceRules {
    private static final Pattern OPTION = Pattern.compile("--[\\w-]+");

    private final List<AdviceRule> rules;

    private AdviceRules(List<AdviceRule> rules) {
        this.rules = rules;
    }

    /** @throws IllegalArgumentException with the rule's name and what is wrong with it */
    public static AdviceRules of(Map<?, ?> site) {
        return new AdviceRules(RuleSyntax.merge(
                RuleSyntax.stock(AdviceRules.class, "advice.yaml"),
                site,
                (name, changes) -> AdviceRule.blank(name),
                AdviceRule::with));
    }

    List<Report.Advice> advise(AdviceFacts facts) {
        var replaced = new HashSet<String>();
        for (var rule : rules) {
            if (rule.replaces() != null && rule.inScope(facts)) {
                replaced.add(rule.replaces());
            }
        }
        return withoutRepeatedOptions(rules.stream()
                .filter(rule -> !replaced.contains(rule.name()))
                .flatMap(rule -> rule.advise(facts).stream())
                .toList());
    }

    /** Where two rules would set the same option, only the later one's line is kept, as in a job script. */
    private static List<Report.Advice> withoutRepeatedOptions(List<Report.Advice> advice) {
        var taken = new HashSet<String>();
        var kept = new ArrayDeque<Report.Advice>();
        for (var piece : Lists.reverse(advice)) {
            String line = piece.sbatch();
            List<String> options = line == null
                    ? List.of()
                    : OPTION.matcher(line).results().map(MatchResult::group).toList();
            boolean repeated = options.stream().anyMatch(taken::contains);
            taken.addAll(options);
            kept.addFirst(repeated ? new Report.Advice(piece.name(), piece.severity(), piece.text(), null) : piece);
        }
        return List.copyOf(kept);
    }
}
