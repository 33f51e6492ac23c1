package weir.streams.topology.processor;

import com.google.common.base.CaseFormat;
import io.prometheus.metrics.core.datapoints.CounterDataPoint;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.status.Monitoring;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.Run;
import weir.streams.topology.dispatch.DispatchTopology;
import weir.streams.topology.ledger.LedgerTopology;

/** The series about finished jobs, and about the work of the ledger and the dispatcher. They count from each start. */
final class JobMetrics implements LedgerTopology.Listener, DispatchTopology.Listener {
    private static final double[] RATIOS = {0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1};
    private static final double[] SECONDS = {1, 10, 60, 300, 900, 3600, 14_400, 43_200, 86_400, 259_200, 604_800};
    private static final String JOB_START = DbdJobStart.class.getSimpleName();
    private static final int MOST_PARTITIONS = 200;

    /** A task reports every minute, so one that has been silent this long has moved to another instance. */
    private static final long GONE_NANOS = 150_000_000_000L;

    private record Report(String what, int count, long nanos) {}

    private final Counter events;
    private final CounterDataPoint applied;
    private final CounterDataPoint redundant;
    private final Counter finished;
    private final Histogram cpu;
    private final Histogram memory;
    private final Histogram time;
    private final Histogram gpu;
    private final Histogram wait;
    private final Histogram runTime;
    private final Map<String, CounterDataPoint> eventsByKind = new ConcurrentHashMap<>();
    private final Map<String, Report> waiting = new ConcurrentHashMap<>();
    private final Set<String> partitions = ConcurrentHashMap.newKeySet();

    JobMetrics(Monitoring monitoring) {
        PrometheusRegistry registry = monitoring.registry();
        events = monitoring.newCounter("weir_events_total", "Events folded by the ledger.", "kind");
        var updates = monitoring.newCounter(
                "weir_job_start_updates_total",
                "DBD_JOB_START messages, by whether they changed anything visible.",
                "outcome");
        applied = updates.labelValues("applied");
        redundant = updates.labelValues("redundant");
        finished = monitoring.newCounter(
                "weir_jobs_finished_total",
                "Runs that ended. Imported history is left out.",
                "cluster",
                "partition",
                "state");
        cpu = histogram(registry, "weir_job_cpu_efficiency_ratio", "CPU time over core-walltime.", RATIOS);
        memory = histogram(registry, "weir_job_memory_efficiency_ratio", "Memory used over memory allocated.", RATIOS);
        time = histogram(registry, "weir_job_time_efficiency_ratio", "Run time over time limit.", RATIOS);
        gpu = histogram(registry, "weir_job_gpu_efficiency_ratio", "Mean GPU utilisation.", RATIOS);
        wait = histogram(
                registry, "weir_job_wait_seconds", "Time from eligible to start, of runs that ended.", SECONDS);
        runTime = histogram(registry, "weir_job_run_seconds", "Run time without suspensions.", SECONDS);
        monitoring.gauges(
                "weir_dispatch_waiting",
                "Ended runs and mail requests that wait for a window, a lookup or a deadline.",
                values -> waitingNow().forEach((what, count) -> values.add(count, what)),
                "kind");
        monitoring.status("waiting for figures", this::waitingNow);
    }

    @Override
    public void folded(String kind, boolean changedSomething) {
        eventsByKind
                .computeIfAbsent(
                        kind, name -> events.labelValues(CaseFormat.UPPER_CAMEL.to(CaseFormat.LOWER_UNDERSCORE, name)))
                .inc();
        if (kind.equals(JOB_START)) {
            (changedSomething ? applied : redundant).inc();
        }
    }

    @Override
    public void finished(Run run) {
        finished.labelValues(run.getCluster(), partition(run), run.getState()).inc();
        observePercent(cpu, run, run.getCpuEfficiency());
        observePercent(memory, run, run.getMemoryEfficiency());
        observePercent(time, run, run.getTimeEfficiency());
        Long start = run.getStartTime();
        Long eligible = run.getEligibleTime() != null ? run.getEligibleTime() : run.getSubmitTime();
        if (start != null && eligible != null) {
            wait.labelValues(run.getCluster(), partition(run)).observe((double) Math.max(0, start - eligible));
        }
        Long elapsed = run.getElapsedSeconds();
        if (start != null && elapsed != null) {
            runTime.labelValues(run.getCluster(), partition(run)).observe((double) elapsed);
        }
    }

    @Override
    public void summarised(Run run) {
        observePercent(gpu, run, run.getGpuEfficiency());
    }

    @Override
    public void waiting(String what, String task, int count) {
        waiting.put(task, new Report(what, count, System.nanoTime()));
    }

    private Map<String, Integer> waitingNow() {
        var totals = new TreeMap<String, Integer>();
        List.of("runs", "mail").forEach(what -> totals.put(what, 0));
        waiting.values().stream()
                .filter(report -> System.nanoTime() - report.nanos() < GONE_NANOS)
                .forEach(report -> totals.merge(report.what(), report.count(), Integer::sum));
        return totals;
    }

    private void observePercent(Histogram histogram, Run run, @Nullable Double percent) {
        if (percent != null) {
            histogram.labelValues(run.getCluster(), partition(run)).observe(percent / 100);
        }
    }

    /** A job that never ran may list several partitions in any combination, so the number of labels needs a bound. */
    private String partition(Run run) {
        String name = Objects.requireNonNullElse(run.getPartition(), "unknown").split(",", 2)[0];
        if (partitions.size() < MOST_PARTITIONS) {
            partitions.add(name);
        }
        return partitions.contains(name) ? name : "other";
    }

    private static Histogram histogram(PrometheusRegistry registry, String name, String help, double[] bounds) {
        return Histogram.builder()
                .name(name)
                .help(help)
                .labelNames("cluster", "partition")
                .classicOnly()
                .classicUpperBounds(bounds)
                .withoutExemplars()
                .register(registry);
    }
}
