package weir.deploy.api.usage;

import com.google.common.collect.Comparators;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import weir.connectors.runtime.status.Gauges;
import weir.schemas.avro.Usage;
import weir.schemas.slurm.Size;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.UsageFollower;

/** The usage of the last day, week and month as gauges. */
public record UsageSeries(UsageFollower usage, int mostNames) implements CachedGauges.Source {
    private static final List<Integer> WINDOW_DAYS = List.of(1, 7, 30);
    private static final List<Dimension> SCOPES =
            List.of(Dimension.CLUSTER, Dimension.PARTITION, Dimension.ACCOUNT, Dimension.USER);

    /** Summing up is followed by this many times as much rest, which keeps it to half a percent of a core. */
    private static final int REST_FACTOR = 200;

    private static final Duration LONGEST_REST = Duration.ofMinutes(5);

    @Override
    public boolean isLoaded() {
        return usage.isLoaded();
    }

    @Override
    public Object version(long now) {
        return List.of(usage.topic().positions(), now / 3600);
    }

    @Override
    public CachedGauges.Result sumUp(long now) {
        // By the wall clock, a busy host would make the gauges minutes old.
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long began = threads.getCurrentThreadCpuTime();
        MetricSnapshots gauges = gauges(now);
        Duration rest =
                Duration.ofNanos(threads.getCurrentThreadCpuTime() - began).multipliedBy(REST_FACTOR);
        return new CachedGauges.Result(gauges, Comparators.min(rest, LONGEST_REST));
    }

    private MetricSnapshots gauges(long now) {
        var gauges = new Gauges();
        for (int days : WINDOW_DAYS) {
            var byCluster = new HashMap<String, Map<Dimension, Map<String, Usage>>>();
            for (var row : Breakdown.of(usage.table(), now - days * 86_400L, now, SCOPES, ZoneOffset.UTC, any -> true)
                    .rows()) {
                var scopes = byCluster.computeIfAbsent(row.names().get(0), cluster -> new HashMap<>());
                for (int i = 0; i < SCOPES.size(); i++) {
                    add(
                            scopes.computeIfAbsent(SCOPES.get(i), scope -> new HashMap<>()),
                            row.names().get(i),
                            row.total());
                }
            }
            byCluster.forEach((cluster, scopes) -> scopes.forEach((scope, totals) ->
                    scope(gauges, scope, Labels.of("cluster", cluster, "window", days + "d"), totals)));
        }
        return gauges.snapshots();
    }

    private void scope(Gauges gauges, Dimension scope, Labels labels, Map<String, Usage> totals) {
        Function<String, String> label = Gauges.largest(totals, Usage::getCoreSeconds, mostNames);
        var bounded = new TreeMap<String, Usage>();
        totals.forEach((name, total) -> add(bounded, label.apply(name), total));
        bounded.forEach((name, total) -> figures(
                gauges,
                "weir_" + scope + "_usage_",
                scope == Dimension.CLUSTER ? labels : labels.add(scope.toString(), name),
                total));
    }

    private static void figures(Gauges gauges, String prefix, Labels labels, Usage total) {
        gauges.add(prefix + "core_seconds", "Allocated CPUs times run time.", labels, total.getCoreSeconds());
        gauges.add(prefix + "gpu_seconds", "Allocated GPUs times run time.", labels, total.getGpuSeconds());
        gauges.add(
                prefix + "memory_byte_seconds",
                "Allocated memory times run time.",
                labels,
                (double) total.getMemoryMibSeconds() * Size.MIB);
        if (UsageColumn.ENERGY_KWH.of(total) != null) {
            gauges.add(
                    prefix + "energy_joules",
                    "The energy of ended runs that were metered.",
                    labels,
                    total.getEnergyJoules());
        }
        Map.of(
                        "cpu", UsageColumn.CPU_EFFICIENCY,
                        "memory", UsageColumn.MEMORY_EFFICIENCY,
                        "time", UsageColumn.TIME_EFFICIENCY,
                        "gpu", UsageColumn.GPU_EFFICIENCY)
                .forEach((resource, column) -> {
                    Number percent = column.of(total);
                    if (percent != null) {
                        gauges.add(
                                prefix + "efficiency_ratio",
                                "Efficiency of ended runs, weighted by core time or, for GPUs, GPU time.",
                                labels.add("resource", resource),
                                percent.doubleValue() / 100);
                    }
                });
    }

    private static void add(Map<String, Usage> totals, String name, Usage more) {
        UsageTotals.add(totals.computeIfAbsent(name, absent -> new Usage()), more);
    }
}
