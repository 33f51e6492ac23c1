package weir.connectors.prometheus;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import weir.connectors.runtime.retry.Throttle;
import weir.streams.views.report.Report.Kind;

/** A run's use of its resources over time, from one throttled range query whatever its size. Thread-safe. */
public final class Utilisation {
    /** Percentages by epoch second, over the run's nodes or GPUs. */
    public record Band(
            Kind kind,
            long stepSeconds,
            SortedMap<Long, Double> mean,
            SortedMap<Long, Double> least,
            SortedMap<Long, Double> most) {}

    private static final int POINTS = 200;
    private static final long SHORTEST_STEP = 15;
    private static final long RATE_WINDOW = 300;
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int MOST_WAITING = 4;

    private final Prometheus prometheus;
    private final PromQl promQl;
    private final Throttle throttle;
    private final Semaphore waiting = new Semaphore(MOST_WAITING);
    private final Cache<String, List<Band>> cache = Caffeine.newBuilder()
            .maximumSize(50)
            .expireAfterWrite(Duration.ofMinutes(1))
            .build();

    public Utilisation(Prometheus prometheus, PromQl promQl, Throttle throttle) {
        this.prometheus = prometheus;
        this.promQl = promQl;
        this.throttle = throttle;
    }

    /** A resource without samples has no band. */
    public List<Band> of(RunInterval span) throws PrometheusException, InterruptedException {
        List<Band> bands = cache.getIfPresent(span.run().getRunKey());
        if (bands != null) {
            return bands;
        }
        if (!waiting.tryAcquire()) {
            throw new PrometheusException(0, "too many charts are being drawn; try again shortly", null);
        }
        try {
            throttle.acquire();
            bands = fetch(span);
            cache.put(span.run().getRunKey(), bands);
            return bands;
        } finally {
            waiting.release();
        }
    }

    private List<Band> fetch(RunInterval span) throws PrometheusException, InterruptedException {
        long step = Math.max(SHORTEST_STEP, span.seconds() / POINTS);
        Map<Kind, String> percentages = percentages(span, step);
        var terms = new ArrayList<String>();
        percentages
                .values()
                .forEach(
                        percent -> List.of("avg", "min", "max").forEach(over -> terms.add(over + "(" + percent + ")")));
        List<RangeSeries> answer = prometheus.range(TermUnion.of(terms), span.start(), span.end(), step, PATIENCE);
        Iterator<SortedMap<Long, Double>> curves = TermUnion.sort(answer, RangeSeries::labels, terms.size()).stream()
                .<SortedMap<Long, Double>>map(series ->
                        series.isEmpty() ? new TreeMap<>() : series.get(0).values())
                .iterator();
        var bands = new ArrayList<Band>();
        for (Kind kind : percentages.keySet()) {
            var band = new Band(kind, step, curves.next(), curves.next(), curves.next());
            if (band.mean().size() > 1) {
                bands.add(band);
            }
        }
        return bands;
    }

    private Map<Kind, String> percentages(RunInterval span, long step) {
        String cgroup = PromQl.cgroup(span);
        // rate() would smear a short job's first minutes, and irate() would skip most of a long job's samples.
        String cpu = step < RATE_WINDOW
                ? "irate(cgroup_cpu_total_seconds" + cgroup + "[" + RATE_WINDOW + "s])"
                : "rate(cgroup_cpu_total_seconds" + cgroup + "[" + step + "s])";
        String rss = "cgroup_memory_rss_bytes" + cgroup;
        var percentages = new EnumMap<Kind, String>(Kind.class);
        percentages.put(Kind.CPU, perNode(cpu, "cgroup_cpus" + cgroup));
        percentages.put(
                Kind.MEMORY,
                perNode(
                        rss + " + cgroup_memory_shmem_bytes" + cgroup + " or " + rss + " * 1",
                        "cgroup_memory_total_bytes" + cgroup));
        if (span.mayHaveGpus()) {
            String gpu = promQl.gpu(span);
            percentages.put(
                    Kind.GPU,
                    "(nvidia_gpu_duty_cycle" + gpu + " * 1 < Inf or nvidia_gpu_graphics_util_percent" + gpu
                            + " * 100 < Inf)" + promQl.owned(span));
            percentages.put(
                    Kind.GPU_MEMORY,
                    "100 * nvidia_gpu_memory_used_bytes" + gpu + " / nvidia_gpu_memory_total_bytes" + gpu
                            + promQl.owned(span));
        }
        return percentages;
    }

    private static String perNode(String used, String allocated) {
        return "100 * max by (instance) (" + used + ") / max by (instance) (" + allocated + ")";
    }
}
