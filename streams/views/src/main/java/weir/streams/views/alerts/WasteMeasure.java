package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Values;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.RuleFact;
import weir.streams.views.report.RuleFacts;

/** What a periodic rule sums: the hours that a run held of something, and the share of them that it used. */
enum WasteMeasure {
    IDLE_GPUS("GPU-hours", AdviceFact.GPUS),
    GPU("GPU-hours", AdviceFact.GPUS),
    GPUS_HELD("GPU-hours", AdviceFact.GPUS),
    GPU_TIME("GPU-hours", AdviceFact.GPUS),
    IDLE_NODES("core-hours", AdviceFact.CORES),
    CPU("core-hours", AdviceFact.CORES),
    EXTRA_CORES("core-hours", AdviceFact.CORES),
    CORES_HELD("core-hours", AdviceFact.CORES),
    CORE_TIME("core-hours", AdviceFact.CORES),
    MEMORY("GB-hours", AdviceFact.MEMORY_GIB);

    /** @param unused zero for a measure that counts only what was held */
    record Hours(double held, double unused) {}

    private final String unit;
    private final AdviceFact size;

    WasteMeasure(String unit, AdviceFact size) {
        this.unit = unit;
        this.size = size;
    }

    static WasteMeasure named(String word) {
        List<String> words = Arrays.stream(values())
                .map(measure -> measure.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                .toList();
        return values()[words.indexOf(Values.choice(word, words))];
    }

    String unit() {
        return unit;
    }

    boolean isOfGpus() {
        return size == AdviceFact.GPUS;
    }

    /** False if it counts only what was held. */
    boolean measuresUse() {
        return this != GPUS_HELD && this != CORES_HELD;
    }

    /** Null if the run held none of it, or a figure is unknown. */
    @Nullable
    Hours of(RuleFacts run, long elapsedSeconds) {
        // An unknown figure makes the result NaN. For GPU, only the GPUs that have samples count.
        double amount =
                this == GPU ? number(run, AdviceFact.IDLE_GPUS) + number(run, ExtraFact.BUSY_GPUS) : number(run, size);
        double ran = elapsedSeconds / 3600.0;
        double hours = this == GPU_TIME || this == CORE_TIME ? number(run, ExtraFact.LIMIT_HOURS) : ran;
        double unused = switch (this) {
            case IDLE_GPUS -> number(run, AdviceFact.IDLE_GPUS) * ran;
            case IDLE_NODES -> number(run, AdviceFact.IDLE_NODES) * number(run, AdviceFact.CORES_PER_NODE) * ran;
            case GPU -> amount * ran * (100 - number(run, AdviceFact.GPU)) / 100;
            case CPU -> amount * ran * (100 - number(run, AdviceFact.CPU)) / 100;
            case EXTRA_CORES -> (amount - 1) * ran;
            case MEMORY -> (amount - number(run, AdviceFact.MEMORY_USED_GIB)) * ran;
            case GPU_TIME, CORE_TIME -> amount * (hours - ran);
            case GPUS_HELD, CORES_HELD -> 0;
        };
        double held = amount * hours;
        return held > 0 && !Double.isNaN(unused) ? new Hours(held, Math.max(0, Math.min(held, unused))) : null;
    }

    private static double number(RuleFacts run, RuleFact fact) {
        return requireNonNullElse(run.number(fact), Double.NaN);
    }
}
