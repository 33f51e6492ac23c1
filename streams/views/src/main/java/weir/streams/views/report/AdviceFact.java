package weir.streams.views.report;

import java.util.Arrays;
import java.util.stream.Collectors;

/** What an advice rule can test, or name in its text. docs/advice.md describes each. */
public enum AdviceFact implements RuleFact {
    CLUSTER(false),
    PARTITION(false),
    QOS(false),
    ACCOUNT(false),
    USER(false),
    JOB_NAME(false),
    STATE(false),
    CAUSE(false),
    SOURCE(false),
    INTERACTIVE(false),
    JOB_ID(true),
    START(true),
    END(true),
    SECONDS(true),
    ELAPSED(false),
    TIME_LIMIT(false),
    NODES(true),
    CORES(true),
    GPUS(true),
    CPU(true),
    MEMORY(true),
    GPU(true),
    GPU_MEMORY(true),
    TIME(true),
    IDLE_NODES(true),
    IDLE_GPUS(true),
    BUSY_CORES(true),
    REQUESTED_CORES(true),
    UNASKED_CORES(true),
    REQUEST_FILLED(false),
    CORES_PER_NODE(true),
    CORES_PER_GPU(true),
    MEMORY_GIB(true),
    MEMORY_USED_GIB(true),
    MEMORY_PER_CORE_GB(true),
    MEMORY_PER_GPU_GIB(true),
    GPU_MEMORY_USED_GIB(true),
    FEWER_CORES(true),
    FEWER_NODES(true),
    FEWER_GPUS_PER_NODE(true),
    LESS_MEMORY(false),
    MORE_MEMORY(false),
    LESS_TIME(false),
    MORE_TIME(false);

    private final boolean numeric;

    AdviceFact(boolean numeric) {
        this.numeric = numeric;
    }

    @Override
    public boolean numeric() {
        return numeric;
    }

    static AdviceFact named(String key) {
        for (var fact : values()) {
            if (fact.key().equals(key)) {
                return fact;
            }
        }
        throw new IllegalArgumentException("\"" + key + "\" is not a fact about a run; the facts are "
                + Arrays.stream(values()).map(AdviceFact::key).collect(Collectors.joining(", ")));
    }
}
