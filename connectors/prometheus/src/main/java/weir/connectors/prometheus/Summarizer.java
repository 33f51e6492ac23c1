package weir.connectors.prometheus;

import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weir.schemas.stats.Measure;

/** Works out the jobstats strings of runs from Prometheus. Pacing and retries are the caller's. Thread-safe. */
public final class Summarizer {
    /** Twenty one-node jobs of a day each. A run beyond this goes alone. */
    private static final long MOST_NODE_SECONDS = 20 * 86_400;

    /** Enough for a year on VictoriaMetrics, whose subqueries have 30,000 points at most. */
    private static final int MOST_PARTS = 256;

    private static final Pattern LONGEST_QUERY = Pattern.compile("maxQueryLen=(\\d{1,9})");
    private static final List<Measure> MEASURES = List.of(Measure.values());

    /**
     * @param samplingPeriod Prometheus' scrape interval for the exporters
     * @param perJobQueries never batch, for a server that gets the @ modifier wrong
     * @param delay how long the server hides its newest samples
     */
    public record Settings(
            PromQl promQl,
            Duration samplingPeriod,
            int batchSize,
            boolean perJobQueries,
            Duration timeout,
            Duration delay) {}

    /** Waits until the next request may be sent. */
    @FunctionalInterface
    public interface Turn {
        void await() throws InterruptedException;
    }

    private final Prometheus prometheus;
    private final Settings settings;
    // Learnt from VictoriaMetrics' first refusal.
    private volatile int longestQuery = Integer.MAX_VALUE;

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
                        timeout.compareTo(settings.timeout()) < 0 ? timeout : settings.timeout(),
                        settings.delay()));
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
        long length = 0;
        for (T item : items) {
            long more = spanOf.apply(item).nodeSeconds();
            // The labels and brackets that join the terms grow a little with the batch.
            long text = longestQuery == Integer.MAX_VALUE
                    ? 0
                    : settings.promQl().batch(List.of(spanOf.apply(item))).length() * 11L / 10;
            if (batches.isEmpty()
                    || batch.size() == settings.batchSize()
                    || load + more > MOST_NODE_SECONDS
                    || length + text > longestQuery) {
                batch = new ArrayList<>();
                batches.add(batch);
                load = 0;
                length = 0;
            }
            batch.add(item);
            length += text;
            load += more;
        }
        return batches;
    }

    /** The summaries of these runs, in their order, from one request. */
    public List<String> together(List<RunInterval> spans) throws PrometheusException, InterruptedException {
        var builders = spans.stream().map(SummaryBuilder::new).toList();
        long lastEnd = spans.stream().mapToLong(RunInterval::end).max().orElseThrow();
        for (var series : queryBatch(settings.promQl().batch(spans), lastEnd)) {
            String[] term = (series.label(PromQl.TERM_LABEL) + ".").split("\\.", 3);
            pick(builders, term[0]).add(pick(MEASURES, term[1]), series);
        }
        return builders.stream().map(SummaryBuilder::build).toList();
    }

    /**
     * One run's summary as jobstats gets it, with a plain request for each term. The first is sent at once. A run that is
     * too heavy for the server is asked about in ever more parts.
     *
     * @param failures earlier tries that failed, whose queries are not sent again
     */
    public String alone(RunInterval span, int failures, Turn turn) throws PrometheusException, InterruptedException {
        for (int parts = (int) Math.min(MOST_PARTS, Math.pow(4, failures)); ; parts *= 4) {
            try {
                return inParts(span, span.split(parts), turn);
            } catch (PrometheusException e) {
                if (!e.isTooHeavy()
                        || parts >= MOST_PARTS
                        || span.split(parts * 4).size() <= parts) {
                    throw e;
                }
                turn.await();
            }
        }
    }

    private String inParts(RunInterval span, List<RunInterval> parts, Turn turn)
            throws PrometheusException, InterruptedException {
        var builder = new SummaryBuilder(span);
        var means = new HashMap<Map<String, String>, DoubleSummaryStatistics>();
        boolean first = true;
        for (RunInterval part : parts) {
            for (PromQl.Term term : settings.promQl().plain(part)) {
                if (!first) {
                    turn.await();
                }
                first = false;
                for (Series series : prometheus.query(term.text(), part.end(), settings.timeout())) {
                    Double value = Doubles.tryParse(series.value());
                    // Every other measure is a peak, of which the builder keeps the largest.
                    if (term.measure() != Measure.GPU_UTILIZATION || parts.size() == 1) {
                        builder.add(term.measure(), series);
                    } else if (value != null && Double.isFinite(value)) {
                        means.computeIfAbsent(series.labels(), labels -> new DoubleSummaryStatistics())
                                .accept(value);
                    }
                }
            }
        }
        means.forEach((labels, values) ->
                builder.add(Measure.GPU_UTILIZATION, new Series(labels, Double.toString(values.getAverage()))));
        return builder.build();
    }

    private List<Series> queryBatch(String query, long time) throws PrometheusException, InterruptedException {
        try {
            return prometheus.query(query, time, settings.timeout());
        } catch (PrometheusException e) {
            Matcher limit = LONGEST_QUERY.matcher(String.valueOf(e.getMessage()));
            if (limit.find()) {
                longestQuery = Integer.parseInt(limit.group(1));
            }
            throw e;
        }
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
        return alone(span, 0, turn);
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
