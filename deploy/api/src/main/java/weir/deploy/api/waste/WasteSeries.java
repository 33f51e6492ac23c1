package weir.deploy.api.waste;

import io.prometheus.metrics.model.snapshots.Labels;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import weir.connectors.runtime.status.Gauges;
import weir.deploy.api.usage.CachedGauges;
import weir.schemas.slurm.Size;
import weir.streams.views.index.IndexFollower;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.Hours;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.waste.PeriodWaste;
import weir.streams.views.waste.Waste;
import weir.streams.views.waste.WasteDimension;

/** The waste of the last day, week and month as gauges. */
public record WasteSeries(IndexFollower index, Reporter reporter, int mostNames) implements CachedGauges.Source {
    private static final List<Integer> WINDOW_DAYS = List.of(30, 7, 1);
    private static final List<WasteDimension> SCOPES =
            List.of(WasteDimension.CLUSTER, WasteDimension.PARTITION, WasteDimension.ACCOUNT, WasteDimension.USER);
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;

    /** A run is a list entry and a record, which together take some tens of microseconds to sum up. */
    private static final long REST_MILLIS_PER_ENTRY = 2;
    /** Running jobs go on holding their hours while the index stands still. */
    private static final long LONGEST_UNCHANGED_SECONDS = 300;

    /**
     * @param unit in the gauges' names
     * @param perHour how many of the unit make one of its hours
     */
    private record Resource(String unit, String words, double perHour, Function<Waste, Waste.Hours> hours) {}

    private static final Resource GPUS = new Resource("gpu_seconds", "GPUs", HOUR, Waste::gpus);
    private static final List<Resource> RESOURCES = List.of(
            GPUS,
            new Resource("core_seconds", "CPUs", HOUR, Waste::cores),
            new Resource("memory_byte_seconds", "memory", (double) HOUR * Size.GIB, Waste::memory));

    private record Group(String cluster, int days, WasteDimension scope) {}

    @Override
    public boolean isLoaded() {
        return index.behindStart() == 0;
    }

    @Override
    public Object version(long now) {
        return List.of(index.index().offsets().jobs(), now / LONGEST_UNCHANGED_SECONDS);
    }

    @Override
    public CachedGauges.Result sumUp(long now) throws InterruptedException {
        List<PeriodWaste> windows = WINDOW_DAYS.stream()
                .map(days -> new TimeRange(Hours.down(now - days * DAY), Hours.up(now)))
                .map(period -> new PeriodWaste(reporter, period, RunFilter.ALL, now))
                .toList();
        var totals = new HashMap<Group, Map<String, Waste>>();
        RunScan runs = index.index().query(RunQuery.during(windows.get(0).period()));
        while (runs.hasNext()) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            var run = runs.next();
            for (int at = 0; at < windows.size(); at++) {
                int days = WINDOW_DAYS.get(at);
                windows.get(at)
                        .of(run)
                        .ifPresent(waste -> SCOPES.forEach(scope -> totals.computeIfAbsent(
                                        new Group(run.getCluster(), days, scope), group -> new HashMap<>())
                                .merge(scope.of(run), waste, Waste::plus)));
            }
        }
        var gauges = new Gauges();
        totals.forEach((group, byName) -> RESOURCES.forEach(resource -> add(gauges, group, resource, byName)));
        return new CachedGauges.Result(gauges.snapshots(), Duration.ofMillis(runs.examined() * REST_MILLIS_PER_ENTRY));
    }

    /** Which names get a series of their own is decided for each resource, by its waste. */
    private void add(Gauges gauges, Group group, Resource resource, Map<String, Waste> byName) {
        boolean ofGpus = resource.equals(GPUS);
        var holders = new HashMap<>(byName);
        holders.values().removeIf(waste -> resource.hours().apply(waste).held() == 0);
        Function<String, String> label = Gauges.largest(
                holders,
                waste -> Math.round(HOUR
                        * (ofGpus
                                ? waste.unusedGpuHours()
                                : resource.hours().apply(waste).idle())),
                mostNames);
        var bounded = new TreeMap<String, Waste>();
        holders.forEach((name, waste) -> bounded.merge(label.apply(name), waste, Waste::plus));

        String prefix = "weir_" + group.scope() + "_waste_";
        Labels shared = Labels.of("cluster", group.cluster(), "window", group.days() + "d");
        bounded.forEach((name, waste) -> {
            Labels labels = group.scope() == WasteDimension.CLUSTER
                    ? shared
                    : shared.add(group.scope().toString(), name);
            Waste.Hours hours = resource.hours().apply(waste);
            gauges.add(
                    prefix + "unrated_" + resource.unit(),
                    "Allocated " + resource.words() + " times run time, where the use is not known.",
                    labels,
                    hours.unrated() * resource.perHour());
            if (hours.isUnknown()) {
                return;
            }
            gauges.add(
                    prefix + "idle_" + resource.unit(),
                    "Allocated " + resource.words() + " that ended runs left idle, times run time.",
                    labels,
                    hours.idle() * resource.perHour());
            if (ofGpus) {
                gauges.add(
                        prefix + "unused_gpu_seconds",
                        "The unused share of each GPU of ended runs, times run time.",
                        labels,
                        waste.unusedGpuHours() * HOUR);
            }
        });
    }
}
