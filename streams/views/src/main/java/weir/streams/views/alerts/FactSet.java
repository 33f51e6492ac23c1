package weir.streams.views.alerts;

import com.google.common.collect.ImmutableList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.RuleFact;

/**
 * The facts that one part of a rule may name. Any other would always be unknown, so it is refused.
 *
 * @param subject completes "a fact about ..."
 */
record FactSet(String subject, List<RuleFact> facts) {
    static final List<RuleFact> OF_GPU_WINDOW = List.of(AdviceFact.IDLE_GPUS, ExtraFact.BUSY_GPUS, AdviceFact.GPU);

    static final FactSet ALLOCATION = new FactSet(
            "a job's request",
            List.of(
                    AdviceFact.CLUSTER,
                    AdviceFact.PARTITION,
                    AdviceFact.QOS,
                    AdviceFact.ACCOUNT,
                    AdviceFact.USER,
                    AdviceFact.JOB_NAME,
                    AdviceFact.INTERACTIVE,
                    ExtraFact.ARRAY,
                    AdviceFact.JOB_ID,
                    AdviceFact.START,
                    AdviceFact.SECONDS,
                    AdviceFact.ELAPSED,
                    AdviceFact.TIME_LIMIT,
                    ExtraFact.LIMIT_HOURS,
                    AdviceFact.NODES,
                    AdviceFact.CORES,
                    AdviceFact.GPUS,
                    AdviceFact.MEMORY_GIB,
                    AdviceFact.CORES_PER_NODE,
                    AdviceFact.CORES_PER_GPU,
                    ExtraFact.GPUS_PER_NODE,
                    AdviceFact.MEMORY_PER_CORE_GB,
                    AdviceFact.MEMORY_PER_GPU_GIB));

    static final FactSet RUNNING = new FactSet(
            "a running job",
            ImmutableList.<RuleFact>builder()
                    .addAll(OF_GPU_WINDOW)
                    .add(ExtraFact.WINDOW)
                    .addAll(ALLOCATION.facts)
                    .build());

    static final FactSet ENDED = new FactSet(
            "an ended run",
            Stream.<RuleFact>concat(Arrays.stream(AdviceFact.values()), Arrays.stream(ExtraFact.values()))
                    .filter(fact -> !fact.equals(ExtraFact.WINDOW))
                    .toList());

    static final FactSet TOTALS = new FactSet("a user's total", List.<RuleFact>of(TotalFact.values()));

    RuleFact named(String key) {
        return facts.stream()
                .filter(fact -> fact.key().equals(key))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("\"" + key + "\" is not a fact about " + subject
                        + "; the facts are " + facts.stream().map(RuleFact::key).collect(Collectors.joining(", "))));
    }
}
