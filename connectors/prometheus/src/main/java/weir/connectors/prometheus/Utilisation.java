package weir.connectors.prometheus;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import weir.connectors.runtime.retry.Throttle;
import weir.streams.views.report.Report.Kind;
import weir.streams.views.waste.GpuCurve;

/** A run's use of its resources over time, from at most three throttled queries whatever its size. Thread-safe. */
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

    private final Summarizer source;
    private final Throttle throttle;
    private final Semaphore waiting = new Semaphore(MOST_WAITING);
    private final Cache<String, List<Band>> cache = Caffeine.newBuilder()
            .maximumSize(50)
            .expireAfterWrite(Duration.ofMinutes(1))
            .build();

    public Utilisation(Summarizer source, Throttle throttle) {
        this.source = source.within(PATIENCE);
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
        List<RangeSeries> answer =
                source.prometheus().range(TermUnion.of(terms), span.start(), span.end(), step, PATIENCE);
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
        if (span.mayHaveGpus()
                && span.run().getStatsExporters() != null
                && bands.stream().noneMatch(band -> band.kind() == Kind.GPU)) {
            gpusOfOtherExporters(span, step).ifPresent(bands::add);
        }
        return bands;
    }

    /** Their series do not say by themselves which GPUs are the run's. */
    private Optional<Band> gpusOfOtherExporters(RunInterval span, long wantedStep)
            throws PrometheusException, InterruptedException {
        List<GpuCurve> gpus = new GpuCurves(source, throttle, node -> true)
                .curves(List.of(span), wantedStep)
                .get(0)
                .gpus();
        if (gpus.isEmpty()) {
            return Optional.empty();
        }
        var band = new Band(Kind.GPU, gpus.get(0).step(), new TreeMap<>(), new TreeMap<>(), new TreeMap<>());
        for (long time = span.end(); time > span.start(); time -= band.stepSeconds()) {
            var percents = new DoubleSummaryStatistics();
            for (GpuCurve gpu : gpus) {
                Optional.ofNullable(gpu.at(time)).ifPresent(percents::accept);
            }
            if (percents.getCount() > 0) {
                band.mean().put(time, percents.getAverage());
                band.least().put(time, percents.getMin());
                band.most().put(time, percents.getMax());
            }
        }
        return Optional.of(band).filter(any -> band.mean().size() > 1);
    }

    private Map<Kind, String> percentages(RunInterval span, long step) {
        String cgroup = PromQl.cgroup(span);
        // rate() would smear a short job's first minutes, and irate() would skip most of a long job's samples.
        UnaryOperator<String> rate = counter -> step < RATE_WINDOW
                ? "irate(" + counter + "[" + RATE_WINDOW + "s])"
                : "rate(" + counter + "[" + step + "s])";
        String rss = "cgroup_memory_rss_bytes" + cgroup;
        var percentages = new EnumMap<Kind, String>(Kind.class);
        percentages.put(Kind.CPU, perNode(rate.apply("cgroup_cpu_total_seconds" + cgroup), "cgroup_cpus" + cgroup));
        percentages.put(
                Kind.MEMORY,
                perNode(
                        rss + " + cgroup_memory_shmem_bytes" + cgroup + " or " + rss + " * 1",
                        "cgroup_memory_total_bytes" + cgroup));
        if (source.settings().exporters().contains(ExporterKind.CEEMS)) {
            String job = CeemsTerms.jobs(List.of(span.run()));
            UnaryOperator<String> unit = name -> CeemsTerms.UNIT + name + job;
            String cpu = rate.apply(unit.apply("cpu_user_seconds_total")) + " + "
                    + rate.apply(unit.apply("cpu_system_seconds_total"));
            percentages.merge(Kind.CPU, perNode(cpu, unit.apply("cpus")), Utilisation::orElse);
            percentages.merge(
                    Kind.MEMORY,
                    perNode(unit.apply("memory_rss_bytes"), unit.apply("memory_total_bytes")),
                    Utilisation::orElse);
        }
        if (span.mayHaveGpus()) {
            PromQl promQl = source.settings().promQl();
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

    /** The second counts only while the first has no series at all. */
    private static String orElse(String first, String second) {
        return first + " or on() " + second;
    }

    private static String perNode(String used, String allocated) {
        return "100 * max by (instance) (" + used + ") / max by (instance) (" + allocated + ")";
    }
}
