package weir.schemas.stats;

import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One node's part of a summary. A measure that was not sampled is absent. Numbers keep their written form, because
 * readers of the JSON tell 62 from 62.0.
 *
 * @param gpus by the GPU's name, which is its minor number
 */
public record NodeSummary(Map<Measure, BigDecimal> values, Map<String, Map<Measure, BigDecimal>> gpus) {

    public @Nullable Double get(Measure measure) {
        return number(values.get(measure));
    }

    public @Nullable Double get(String gpu, Measure measure) {
        return number(gpus.getOrDefault(gpu, Map.of()).get(measure));
    }

    /** In numeric order. */
    public List<String> gpuNames() {
        return gpus.keySet().stream()
                .sorted(Comparator.comparingInt((String name) -> (name + ".").indexOf('.'))
                        .thenComparing(Comparator.naturalOrder()))
                .toList();
    }

    private static @Nullable Double number(@Nullable BigDecimal value) {
        return value == null ? null : value.doubleValue();
    }
}
