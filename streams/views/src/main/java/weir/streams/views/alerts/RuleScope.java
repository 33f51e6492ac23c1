package weir.streams.views.alerts;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.HostList;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.RuleFact;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.report.RuleSyntax;

/**
 * Whether a rule is on, and which runs it is about.
 *
 * @param replaces the rule whose place this one takes, on the clusters and partitions that it names
 * @param unless a run of which all these hold is exempt
 * @param onNodes if any are named, all of a run's nodes must be among them
 */
record RuleScope(
        boolean enabled,
        @Nullable String replaces,
        Map<RuleFact, Predicate<RuleFacts>> when,
        Map<RuleFact, Predicate<RuleFacts>> unless,
        Set<String> onNodes) {
    static final List<String> PARTS = List.of("enabled", "when", "unless", "on-nodes", "replaces");
    static final RuleScope BLANK = new RuleScope(false, null, Map.of(), Map.of(), Set.of());

    RuleScope with(Map<?, ?> changes, FactSet ofWhen, FactSet ofUnless) {
        Object replaced = changes.get("replaces");
        Object nodes = changes.get("on-nodes");
        return new RuleScope(
                RuleSyntax.either(changes, "enabled", "true", "false", enabled),
                replaced == null ? null : replaced.toString(),
                RuleSyntax.tests(when, changes, "when", ofWhen::named),
                RuleSyntax.tests(unless, changes, "unless", ofUnless::named),
                nodes == null ? onNodes : Set.copyOf(HostList.expand(String.join(",", RuleSyntax.strings(nodes)))));
    }

    boolean replacesFor(String rule, RuleFacts facts) {
        return rule.equals(replaces)
                && passes(facts, fact -> fact.equals(AdviceFact.CLUSTER) || fact.equals(AdviceFact.PARTITION));
    }

    /** Whether those tests in {@code when} hold that are about the chosen facts. */
    boolean passes(RuleFacts facts, Predicate<RuleFact> chosen) {
        for (var test : when.entrySet()) {
            if (chosen.test(test.getKey()) && !test.getValue().test(facts)) {
                return false;
            }
        }
        return true;
    }

    boolean exempts(Run run, RuleFacts facts) {
        return (!unless.isEmpty() && unless.values().stream().allMatch(test -> test.test(facts))) || !isOnItsNodes(run);
    }

    private boolean isOnItsNodes(Run run) {
        if (onNodes.isEmpty()) {
            return true;
        }
        List<String> nodes = Runs.nodes(run);
        return !nodes.isEmpty() && onNodes.containsAll(nodes);
    }
}
