package weir.connectors.runtime.status;

import static java.util.stream.Collectors.toSet;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Gathers gauges whose series come and go, so that one which is no longer true is absent and not stale or zero. */
public final class Gauges {
    private static final String OTHERS = "(others)";

    private final Map<String, GaugeSnapshot.Builder> byName = new HashMap<>();

    /** Bounds a label: the {@code most} largest keep their names, and the rest share one. */
    public static <T> Function<String, String> largest(Map<String, T> totals, ToLongFunction<T> size, int most) {
        Set<String> kept = totals.entrySet().stream()
                .sorted(Comparator.comparingLong((Map.Entry<String, T> total) -> -size.applyAsLong(total.getValue()))
                        .thenComparing(Map.Entry::getKey))
                .limit(most)
                .map(Map.Entry::getKey)
                .collect(toSet());
        return name -> kept.contains(name) ? (name.isEmpty() ? "(unknown)" : name) : OTHERS;
    }

    public void add(String name, String help, Labels labels, Number value) {
        byName.computeIfAbsent(
                        name, absent -> GaugeSnapshot.builder().name(name).help(help))
                .dataPoint(new GaugeDataPointSnapshot(value.doubleValue(), labels, null));
    }

    public MetricSnapshots snapshots() {
        var snapshots = MetricSnapshots.builder();
        byName.values().forEach(gauge -> snapshots.metricSnapshot(gauge.build()));
        return snapshots.build();
    }
}
