package weir.connectors.prometheus;

import com.google.common.primitives.Ints;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import weir.schemas.stats.Measure;

/** Works out the jobstats strings of runs from Prometheus. Pacing and retries are the caller's. Thread-safe. */
public final class Summarizer {
    /** Twenty one-node jobs of a day each. A run beyond this goes alone. */
    private static final long MOST_NODE_SECONDS = 20 * 86_400;

    private static final List<Measure> MEASURES = List.of(Measure.values());

    /**
     * @param samplingPeriod Prometheus' scrape interval for the exporters
     * @param perJobQueries never batch, for a server that gets the @ modifier wrong
     */
    public record Settings(
            PromQl promQl, Duration samplingPeriod, int batchSize, boolean perJobQueries, Duration timeout) {}

    /** Waits until the next request may be sent. */
    @FunctionalInterface
    public interface Turn {
        void await() throws InterruptedException;
    }

    private final Prometheus prometheus;
    private final Settings settings;

    public Summarizer(Prometheus prometheus, Settings settings) {
        this.prometheus = prometheus;
        this.settings = settings;
    }

    public Prometheus prometheus() {
        return prometheus;
    }

    public Settings settings() {
        return settings;
    }

    /** The same, giving up sooner, for someone who waits at a terminal. */
    public Summarizer within(Duration timeout) {
        return new Summarizer(
                prometheus,
                new Settings(
                        settings.promQl(),
                        settings.samplingPeriod(),
                        settings.batchSize(),
                        settings.perJobQueries(),
                        timeout.compareTo(settings.timeout()) < 0 ? timeout : settings.timeout()));
    }

    /** Its summary is JS1:Short, and it must not be queried. */
    public boolean isShort(RunInterval span) {
        return span.seconds() < Math.max(1, 2 * settings.samplingPeriod().toSeconds());
    }

    /** Cuts runs into batches that are each a fair load for one request, keeping their order. */
    public <T> List<List<T>> batches(List<T> items, Function<T, RunInterval> spanOf) {
        var batches = new ArrayList<List<T>>();
        List<T> batch = new ArrayList<>();
        long load = 0;
        for (T item : items) {
            long more = spanOf.apply(item).nodeSeconds();
            if (batches.isEmpty() || batch.size() == settings.batchSize() || load + more > MOST_NODE_SECONDS) {
                batch = new ArrayList<>();
                batches.add(batch);
                load = 0;
            }
            batch.add(item);
            load += more;
        }
        return batches;
    }

    /** The summaries of these runs, in their order, from one request. */
    public List<String> together(List<RunInterval> spans) throws PrometheusException, InterruptedException {
        var builders = spans.stream().map(SummaryBuilder::new).toList();
        long lastEnd = spans.stream().mapToLong(RunInterval::end).max().orElseThrow();
        for (var series : prometheus.query(settings.promQl().batch(spans), lastEnd, settings.timeout())) {
            String[] term = (series.label(PromQl.TERM_LABEL) + ".").split("\\.", 3);
            pick(builders, term[0]).add(pick(MEASURES, term[1]), series);
        }
        return builders.stream().map(SummaryBuilder::build).toList();
    }

    /** One run's summary as jobstats gets it, with a plain request for each term. The first is sent at once. */
    public String alone(RunInterval span, Turn turn) throws PrometheusException, InterruptedException {
        var builder = new SummaryBuilder(span);
        List<PromQl.Term> terms = settings.promQl().plain(span);
        for (var term : terms) {
            if (!term.equals(terms.get(0))) {
                turn.await();
            }
            prometheus
                    .query(term.text(), span.end(), settings.timeout())
                    .forEach(series -> builder.add(term.measure(), series));
        }
        return builder.build();
    }

    /** One run's summary in as few requests as the server allows. The first is sent at once. */
    public String one(RunInterval span, Turn turn) throws PrometheusException, InterruptedException {
        if (!settings.perJobQueries()) {
            try {
                return together(List.of(span)).get(0);
            } catch (PrometheusException e) {
                if (e.status() == 0) {
                    throw e;
                }
                turn.await();
            }
        }
        return alone(span, turn);
    }

    /** Returns if Prometheus can answer a trivial query, which tells an outage from a query that is too much for it. */
    public void probe(long now) throws PrometheusException, InterruptedException {
        prometheus.query(PromQl.PROBE, now, settings.timeout());
    }

    private static <T> T pick(List<T> list, String index) throws PrometheusException {
        Integer at = Ints.tryParse(index);
        if (at == null || at < 0 || at >= list.size()) {
            throw new PrometheusException(200, "Prometheus answered with a series that was not asked for", null);
        }
        return list.get(at);
    }
}
