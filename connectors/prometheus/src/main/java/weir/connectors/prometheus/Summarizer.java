package weir.connectors.prometheus;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;

/** Works out the summaries of runs from Prometheus. Pacing and retries are the caller's. Thread-safe. */
public final class Summarizer {
    /** Twenty one-node jobs of a day each. A run beyond this goes alone. */
    private static final long MOST_NODE_SECONDS = 20 * 86_400;

    /** Enough for a year on VictoriaMetrics, whose subqueries have 30,000 points at most. */
    private static final int MOST_PARTS = 256;
    /** The characters that joining a term to a batch adds to it. */
    private static final int JOINT_LENGTH = 48;

    private static final Pattern LONGEST_QUERY = Pattern.compile("maxQueryLen=(\\d{1,9})");
    /** Keeps a term within the longest query that VictoriaMetrics takes. */
    private static final int MOST_CARDS_A_TERM = 32;

    /**
     * @param samplingPeriod Prometheus' scrape interval for the exporters
     * @param perJobQueries never batch, for a server that gets the @ modifier wrong
     * @param delay how long the server hides its newest samples
     * @param exporters those whose series may be used
     */
    public record Settings(
            PromQl promQl,
            Duration samplingPeriod,
            int batchSize,
            boolean perJobQueries,
            Duration timeout,
            Duration delay,
            Set<ExporterKind> exporters) {}

    /** Waits until the next request may be sent. */
    @FunctionalInterface
    public interface Turn {
        void await() throws InterruptedException;
    }

    private final Prometheus prometheus;
    private final Settings settings;
    /** Those that are asked without first looking whether they have anything. */
    private final Set<ExporterKind> known = ConcurrentHashMap.newKeySet();
    // Learnt from VictoriaMetrics' first refusal.
    private volatile int longestQuery = Integer.MAX_VALUE;

    public Summarizer(Prometheus prometheus, Settings settings) {
        this.prometheus = prometheus;
        this.settings = settings;
        known.addAll(
                settings.exporters().contains(ExporterKind.JOBSTATS)
                        ? Set.of(ExporterKind.JOBSTATS)
                        : settings.exporters());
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
                        settings.delay(),
                        settings.exporters()));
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
            long text = longestQuery == Integer.MAX_VALUE ? 0 : queryLength(spanOf.apply(item)) * 11L / 10;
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

    private long queryLength(RunInterval span) {
        var time = new Lookback(span, settings.promQl().step(), true);
        return known.stream()
                .flatMap(exporter -> settings.promQl().terms(exporter, time).stream())
                .mapToLong(term -> term.text().length() + JOINT_LENGTH)
                .sum();
    }

    /**
     * The summaries of these runs, in their order. The first request is sent at once. It is the only one, unless an
     * exporter is seen for the first time or CEEMS names GPUs.
     */
    public List<StatsSummary> together(List<RunInterval> spans, Turn turn)
            throws PrometheusException, InterruptedException {
        var builders = spans.stream().map(SummaryBuilder::new).toList();
        long lastEnd = spans.stream().mapToLong(RunInterval::end).max().orElseThrow();
        Turn next = afterTheFirst(turn);
        gather(spans, builders, true, terms -> queryBatch(terms, lastEnd, next));
        return builders.stream().map(SummaryBuilder::build).toList();
    }

    /**
     * One run's summary as jobstats gets it, with a plain request for each term. The first is sent at once. A run that is
     * too heavy for the server is asked about in ever more parts.
     *
     * @param failures earlier tries that failed, whose queries are not sent again
     */
    public StatsSummary alone(RunInterval span, int failures, Turn turn)
            throws PrometheusException, InterruptedException {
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

    private StatsSummary inParts(RunInterval span, List<RunInterval> parts, Turn turn)
            throws PrometheusException, InterruptedException {
        var builder = new SummaryBuilder(span);
        Turn next = afterTheFirst(turn);
        for (RunInterval part : parts) {
            gather(List.of(part), List.of(builder), false, terms -> {
                var answers = new ArrayList<List<Series>>();
                for (String term : terms) {
                    next.await();
                    answers.add(prometheus.query(term, part.end(), settings.timeout()));
                }
                return answers;
            });
        }
        return builder.build();
    }

    private void gather(List<RunInterval> spans, List<SummaryBuilder> builders, boolean pinned, TermRound.Sender sender)
            throws PrometheusException, InterruptedException {
        List<Lookback> times = spans.stream()
                .map(span -> new Lookback(span, settings.promQl().step(), pinned))
                .toList();
        Set<ExporterKind> asked = EnumSet.copyOf(known);
        var appeared = EnumSet.noneOf(ExporterKind.class);
        TermRound first = round(asked, times, builders);
        for (ExporterKind exporter : Sets.difference(settings.exporters(), asked)) {
            probes(exporter, spans).forEach(probe -> first.add(probe, any -> appeared.add(exporter)));
        }
        first.ask(sender);
        known.addAll(appeared);
        round(appeared, times, builders).ask(sender);

        for (String label : CeemsTerms.CARD_LABELS) {
            var round = new TermRound();
            for (int at = 0; at < times.size(); at++) {
                SummaryBuilder builder = builders.get(at);
                for (List<String> cards : Lists.partition(builder.cardsUnder(label), MOST_CARDS_A_TERM)) {
                    round.add(CeemsTerms.ofCards(label, cards, times.get(at)), builder);
                }
            }
            round.ask(sender);
        }
    }

    private TermRound round(Set<ExporterKind> exporters, List<Lookback> times, List<SummaryBuilder> builders) {
        var round = new TermRound();
        for (int at = 0; at < times.size(); at++) {
            for (ExporterKind exporter : exporters) {
                round.add(settings.promQl().terms(exporter, times.get(at)), builders.get(at));
            }
        }
        return round;
    }

    /** Terms that answer if the exporter has anything of these runs. They cost a site without it next to nothing. */
    private static List<String> probes(ExporterKind exporter, List<RunInterval> spans) {
        long first = spans.stream().mapToLong(RunInterval::start).min().orElseThrow();
        long last = spans.stream().mapToLong(RunInterval::end).max().orElseThrow();
        String range = "[" + (last - first) + "s]";
        return spans.stream()
                .filter(span -> exporter == ExporterKind.CEEMS || span.mayHaveGpus())
                .map(RunInterval::run)
                .collect(groupingBy(Run::getCluster))
                .values()
                .stream()
                .map(runs -> "count"
                        + (exporter == ExporterKind.CEEMS
                                ? CeemsTerms.seen(CeemsTerms.jobs(runs) + range)
                                : DcgmTerms.seen(DcgmTerms.jobs(runs) + range)))
                .toList();
    }

    private static Turn afterTheFirst(Turn turn) {
        var begun = new AtomicBoolean();
        return () -> {
            if (begun.getAndSet(true)) {
                turn.await();
            }
        };
    }

    /** In one request, unless the server is known to refuse so long a query. */
    private List<List<Series>> queryBatch(List<String> terms, long time, Turn turn)
            throws PrometheusException, InterruptedException {
        String query = TermUnion.of(terms);
        if (query.length() > longestQuery && terms.size() > 1) {
            var answers = new ArrayList<>(queryBatch(terms.subList(0, terms.size() / 2), time, turn));
            answers.addAll(queryBatch(terms.subList(terms.size() / 2, terms.size()), time, turn));
            return answers;
        }
        turn.await();
        try {
            return TermUnion.sort(prometheus.query(query, time, settings.timeout()), Series::labels, terms.size());
        } catch (PrometheusException e) {
            Matcher limit = LONGEST_QUERY.matcher(String.valueOf(e.getMessage()));
            if (limit.find()) {
                longestQuery = Integer.parseInt(limit.group(1));
            }
            throw e;
        }
    }

    /** One run's summary in as few requests as the server allows. The first is sent at once. */
    public StatsSummary one(RunInterval span, Turn turn) throws PrometheusException, InterruptedException {
        if (!settings.perJobQueries()) {
            try {
                return together(List.of(span), turn).get(0);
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
}
