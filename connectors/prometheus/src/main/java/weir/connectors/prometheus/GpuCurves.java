package weir.connectors.prometheus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import weir.connectors.runtime.retry.Throttle;
import weir.streams.views.waste.RunCurves;

/**
 * The utilisation of many runs' GPUs over time, from whichever exporters the site has. Runs share their queries, which
 * return the mean of each step, so that no burst of work is missed and a gap in the samples shows. Thread-safe.
 */
public final class GpuCurves {
    private static final int MOST_RUNS = 400;
    private static final long MOST_POINTS = 250_000;
    /** Prometheus refuses a range of over 11,000. */
    private static final long MOST_STEPS = 10_000;

    private static final long MISSED_SCRAPES = 4;
    private static final long LEAST_OLDEST_SECONDS = 15;

    private record Lookup(ExporterKind exporter, String label) {}

    private final Summarizer source;
    private final Throttle throttle;
    private final Predicate<String> believed;

    /** @param believed the nodes whose GPU utilisation counts */
    public GpuCurves(Summarizer source, Throttle throttle, Predicate<String> believed) {
        this.source = source;
        this.throttle = throttle;
        this.believed = believed;
    }

    /** A shorter step could lack a sample although no scrape was missed. */
    public long shortestStep() {
        return 2 * source.settings().samplingPeriod().toSeconds();
    }

    /** The curves in each window, in their order. Steps are counted back from the last end of any window. */
    public List<RunCurves> curves(List<RunInterval> windows, long stepSeconds)
            throws PrometheusException, InterruptedException {
        if (windows.isEmpty()) {
            return List.of();
        }
        long step = Math.max(shortestStep(), stepSeconds);
        GpuOwners owners = GpuOwners.ask(source, throttle, windows);
        var curves = new IdentityHashMap<RunInterval, RunCurves>();
        for (List<RunInterval> batch : batches(windows, step)) {
            fetchOrHalve(batch, step, owners, curves);
        }
        return windows.stream().map(curves::get).toList();
    }

    private static List<List<RunInterval>> batches(List<RunInterval> windows, long step) {
        var batches = new ArrayList<List<RunInterval>>();
        List<RunInterval> batch = new ArrayList<>();
        long gpus = 0;
        long end = 0;
        for (RunInterval window : windows.stream()
                .sorted(Comparator.comparing((RunInterval each) -> each.run().getCluster())
                        .thenComparingLong(RunInterval::start))
                .toList()) {
            long own = Math.max(1, requireNonNullElse(window.run().getGpus(), 1L));
            long span = batch.isEmpty()
                    ? 0
                    : Math.max(end, window.end()) - batch.get(0).start();
            if (batch.isEmpty()
                    || batch.size() == MOST_RUNS
                    || !batch.get(0).run().getCluster().equals(window.run().getCluster())
                    || (gpus + own) * (span / step) > MOST_POINTS) {
                batch = new ArrayList<>();
                batches.add(batch);
                gpus = 0;
                end = 0;
            }
            batch.add(window);
            gpus += own;
            end = Math.max(end, window.end());
        }
        return batches;
    }

    private void fetchOrHalve(List<RunInterval> batch, long step, GpuOwners owners, Map<RunInterval, RunCurves> curves)
            throws PrometheusException, InterruptedException {
        Map<Lookup, ListMultimap<String, RangeSeries>> found;
        try {
            found = query(batch, step, owners);
        } catch (PrometheusException e) {
            if (!e.isTooHeavy() || batch.size() == 1) {
                throw e;
            }
            fetchOrHalve(batch.subList(0, batch.size() / 2), step, owners, curves);
            fetchOrHalve(batch.subList(batch.size() / 2, batch.size()), step, owners, curves);
            return;
        }
        long oldest = Math.max(
                LEAST_OLDEST_SECONDS,
                MISSED_SCRAPES * source.settings().samplingPeriod().toSeconds());
        for (RunInterval window : batch) {
            var builder = new CurveBuilder(window, step, owners);
            for (GpuMatcher matcher : owners.of(window)) {
                requireNonNull(found.get(new Lookup(matcher.exporter(), matcher.label()))).get(matcher.value()).stream()
                        .filter(series -> matcher.covers(series.labels()))
                        .forEach(series -> builder.add(matcher, series));
            }
            curves.put(window, builder.build(believed, oldest));
        }
    }

    /** The series of each lookup, by their value under its label. */
    private Map<Lookup, ListMultimap<String, RangeSeries>> query(List<RunInterval> batch, long step, GpuOwners owners)
            throws PrometheusException, InterruptedException {
        var values = new LinkedHashMap<Lookup, List<String>>();
        batch.forEach(window -> owners.of(window)
                .forEach(matcher -> values.computeIfAbsent(
                                new Lookup(matcher.exporter(), matcher.label()), lookup -> new ArrayList<>())
                        .add(matcher.value())));
        List<Lookup> lookups = List.copyOf(values.keySet());
        var found = new HashMap<Lookup, ListMultimap<String, RangeSeries>>();
        var terms = new ArrayList<String>();
        values.forEach((lookup, wanted) -> {
            found.put(lookup, ArrayListMultimap.create());
            String range = "{"
                    + GpuMatcher.cluster(lookup.exporter(), batch.get(0).run().getCluster()) + ","
                    + Selector.anyOf(lookup.label(), wanted) + "}[" + step + "s])";
            List<String> metrics = GpuMatcher.metrics(lookup.exporter());
            terms.add("(avg_over_time(" + metrics.get(0) + range + " or 100*avg_over_time(" + metrics.get(1) + range
                    + ")");
        });
        // The step before the first shows which labels were there before a run began.
        long first = CurveBuilder.stepStart(batch.get(0).start(), step, owners);
        long last = CurveBuilder.stepStart(batch.get(0).start() + span(batch) + step - 1, step, owners);
        for (long from = first; from <= last && !terms.isEmpty(); from += MOST_STEPS * step) {
            throttle.acquire();
            List<RangeSeries> answer = source.prometheus()
                    .range(
                            TermUnion.of(terms),
                            from,
                            Math.min(last, from + (MOST_STEPS - 1) * step),
                            step,
                            source.settings().timeout());
            List<List<RangeSeries>> sorted = TermUnion.sort(answer, RangeSeries::labels, terms.size());
            for (int at = 0; at < lookups.size(); at++) {
                Lookup lookup = lookups.get(at);
                sorted.get(at)
                        .forEach(series -> requireNonNull(found.get(lookup))
                                .put(series.labels().getOrDefault(lookup.label(), ""), series));
            }
        }
        return found;
    }

    /** Of a batch in order of start. */
    private static long span(List<RunInterval> batch) {
        return batch.stream().mapToLong(RunInterval::end).max().orElseThrow()
                - batch.get(0).start();
    }
}
