package weir.streams.views.alerts;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Values;
import weir.schemas.avro.Run;
import weir.streams.views.report.RuleSyntax;

/**
 * A rule about the GPUs of a running job.
 *
 * @param window the seconds for which its tests must have held
 * @param fromStart they must also have held over the whole run
 * @param cancelAfter the seconds from a warning's delivery; null if it only warns
 */
record IdleRule(
        String name,
        RuleScope scope,
        RuleWording wording,
        long window,
        boolean fromStart,
        @Nullable Long cancelAfter) implements AlertRule {
    private static final List<String> PARTS = ImmutableList.copyOf(
            Iterables.concat(RuleScope.PARTS, List.of("window", "from-start", "cancel-after"), RuleWording.PARTS));

    static IdleRule blank(String name) {
        return new IdleRule(name, RuleScope.BLANK, RuleWording.blank(name), 0, false, null);
    }

    @Override
    public IdleRule with(String newName, Map<?, ?> changes) {
        RuleSyntax.requireKnown(changes, PARTS);
        Object newWindow = changes.get("window");
        Object grace = changes.get("cancel-after");
        var rule = new IdleRule(
                newName,
                scope.with(changes, FactSet.RUNNING, FactSet.ALLOCATION),
                wording.with(changes, FactSet.RUNNING, FactSet.RUNNING),
                newWindow == null ? window : seconds("window", newWindow),
                RuleSyntax.either(changes, "from-start", "true", "false", fromStart),
                grace == null
                        ? cancelAfter
                        : grace.equals("never") ? null : Long.valueOf(seconds("cancel-after", grace)));
        if (IntStream.of(1, 2, 4, 8, 64).anyMatch(gpus -> rule.findsIdle(new GpuWindow(gpus, 0, 100)))) {
            throw new IllegalArgumentException(
                    "it would hold for a job whose GPUs are all busy; under when, test idle-gpus, busy-gpus or gpu");
        }
        return rule;
    }

    /** False where there is no data. */
    boolean findsIdle(@Nullable GpuWindow use) {
        return use != null && scope.passes(use.facts(null), FactSet.OF_GPU_WINDOW::contains);
    }

    /** False where there is no data. */
    boolean findsBusy(@Nullable GpuWindow use) {
        return use != null && !findsIdle(use);
    }

    /**
     * Cancelling a component can end a whole heterogeneous job. Where Slurm does not say how many GPUs a job has, a
     * busy one could be missing from the data. An unknown job name could be one that the rule exempts.
     */
    boolean cancels(Run run) {
        return cancelAfter != null && run.getHetJobId() == null && run.getGpus() != null && run.getJobName() != null;
    }

    private static long seconds(String part, Object value) {
        try {
            return Values.atLeastASecond(value.toString()).toSeconds();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(part + ": " + e.getMessage(), e);
        }
    }
}
