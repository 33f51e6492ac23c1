package weir.streams.views.alerts;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Values;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.FactTable;
import weir.streams.views.report.RuleFact;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.report.RuleSyntax;

/**
 * A rule about one user's ended runs.
 *
 * @param total the tests of the user's sums, over the runs that pass {@code when}
 * @param nodeSize what one node can hold; null if the rule does not say
 */
record PeriodicRule(
        String name,
        RuleScope scope,
        RuleWording wording,
        WasteMeasure measure,
        Map<RuleFact, Predicate<RuleFacts>> total,
        @Nullable NodeSize nodeSize)
        implements AlertRule {
    private static final List<String> PARTS = ImmutableList.copyOf(
            Iterables.concat(RuleScope.PARTS, List.of("measure", "total", "node-size"), RuleWording.PARTS));

    record NodeSize(int cores, int memoryGib) {}

    static PeriodicRule blank(String name) {
        return new PeriodicRule(
                name, RuleScope.BLANK, RuleWording.blank(name), WasteMeasure.CORES_HELD, Map.of(), null);
    }

    @Override
    public PeriodicRule with(String newName, Map<?, ?> changes) {
        RuleSyntax.requireKnown(changes, PARTS);
        Object newMeasure = changes.get("measure");
        Object size = changes.get("node-size");
        var rule = new PeriodicRule(
                newName,
                scope.with(changes, FactSet.ENDED, FactSet.ENDED),
                wording.with(changes, FactSet.TOTALS, FactSet.ENDED),
                newMeasure == null ? measure : WasteMeasure.named(newMeasure.toString()),
                RuleSyntax.tests(total, changes, "total", FactSet.TOTALS::named),
                size == null ? nodeSize : nodeSize(RuleSyntax.mapping(size, "node-size")));
        if (rule.nodeSize == null
                && !Collections.disjoint(
                        rule.scope.when().keySet(), List.of(ExtraFact.NODES_NEEDED, ExtraFact.SPARE_NODES))) {
            throw new IllegalArgumentException(
                    "nodes-needed and spare-nodes need a node-size, such as {cores: 32, memory-gib: 152}");
        }
        if (!rule.measure.measuresUse()
                && !List.of(TotalFact.JOBS, TotalFact.HOURS, TotalFact.SHARE, TotalFact.RANK)
                        .containsAll(rule.total.keySet())) {
            throw new IllegalArgumentException(
                    "its measure counts only what was held, so total can test only jobs, hours, share and rank");
        }
        return rule;
    }

    /** The run's facts, with those that depend on this rule's size of a node. */
    RuleFacts facts(RuleFacts run) {
        Double cores = run.number(AdviceFact.CORES);
        Double memory = run.number(AdviceFact.MEMORY_USED_GIB);
        Double nodes = run.number(AdviceFact.NODES);
        if (nodeSize == null || cores == null || memory == null || nodes == null) {
            return run;
        }
        double needed = Math.ceil(Math.max(cores / nodeSize.cores(), memory / nodeSize.memoryGib()));
        var facts = new FactTable(run);
        facts.put(ExtraFact.NODES_NEEDED, needed);
        facts.put(ExtraFact.SPARE_NODES, Math.max(0, nodes - needed));
        return facts;
    }

    private static NodeSize nodeSize(Map<?, ?> size) {
        if (!size.keySet().equals(Set.of("cores", "memory-gib"))) {
            throw new IllegalArgumentException("write node-size as {cores: 32, memory-gib: 152}");
        }
        return new NodeSize(
                Values.integer(String.valueOf(size.get("cores")), 1, Integer.MAX_VALUE),
                Values.integer(String.valueOf(size.get("memory-gib")), 1, Integer.MAX_VALUE));
    }
}
