package weir.connectors.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import com.google.common.util.concurrent.AtomicLongMap;
import io.prometheus.metrics.core.metrics.Counter;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.pace.LoadPace;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Words;
import weir.connectors.runtime.worker.BatchHandler;
import weir.connectors.runtime.worker.BatchQueue;
import weir.connectors.runtime.worker.BatchWorker;
import weir.connectors.runtime.worker.RetryQueue;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;

/**
 * Answers each request for statistics with a StatsSummary event.
 *
 * <ul>
 *   <li>Live requests go first: the backlog takes no turn while one waits.
 *   <li>A batch that fails is halved, down to one run, which is then asked about with plain queries.
 *   <li>A run that still fails is postponed and holds up nothing. Only one that stays too heavy for the server, however
 *       it is split, is given up. No failure becomes JS1:None.
 *   <li>While Prometheus fails even a trivial query, only that query is sent.
 * </ul>
 */
public final class StatsWorker {
    private static final Logger logger = LoggerFactory.getLogger(StatsWorker.class);
    private static final Backoff AFTER_FAILURE = new Backoff(Duration.ofMillis(25), Duration.ofSeconds(10));
    private static final Backoff OF_ONE_RUN = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(10));
    private static final Duration BACKLOG_PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(2);
    /** After so long, batches are tried again on a server that refused one, in case it was upgraded. */
    private static final Duration PER_JOB_PERIOD = Duration.ofMinutes(30);

    private static final int MOST_TAKEN = 500;
    private static final int BAD_QUERY = 400;
    /** With their back-off, these take over a quarter of an hour. */
    private static final int MOST_HEAVY_TRIES = 10;

    private record Request(TopicRecord<StatsRequest> entry, RunInterval span) {}

    private final TopicLog log;
    private final Summarizer summarizer;
    private final Throttle throttle;
    private final LoadPace pace;
    private final Clock clock;
    private final BatchWorker<StatsRequest> live;
    private final BatchWorker<StatsRequest> backlog;
    private final Counter summaries;
    private final AtomicLongMap<String> postponed = AtomicLongMap.create();
    private volatile boolean liveIsWaiting;
    private volatile boolean needsProbe;
    private volatile Instant perJobUntil = Instant.EPOCH;

    public StatsWorker(
            TopicLog log, Summarizer summarizer, Throttle throttle, LoadPace pace, Clock clock, Monitoring monitoring) {
        this.log = log;
        this.summarizer = summarizer;
        this.throttle = throttle;
        this.pace = pace;
        this.clock = clock;
        Upstream upstream = monitoring.upstream("prometheus", AFTER_FAILURE);
        live = worker(log.topics().statsRequests(), "stats", upstream);
        backlog = worker(log.topics().statsBacklog(), "stats-backlog", upstream);
        summaries = monitoring.newCounter("weir_stats_summaries_total", "jobstats summaries worked out.");
        monitoring.gauge(
                "weir_stats_runs_put_off",
                "Runs whose own queries failed, and that wait for another try.",
                postponed::sum);
        monitoring.status("statistics", () -> describe(upstream, summaries.getLongValue(), postponed.sum()));
    }

    static String describe(Upstream upstream, long summaries, long postponed) {
        return upstream.describe(
                ImmutableMap.of(Words.noun(summaries, "summary", "summaries"), summaries, "put off", postponed));
    }

    public void runLive() {
        live.run();
    }

    /** Whichever instance has the live requests has the backlog too, so that one rate limit covers both. */
    public void runBacklog() throws InterruptedException {
        while (!Thread.currentThread().isInterrupted()) {
            live.lease().await();
            backlog.runWhile(live.lease()::isHeld);
        }
    }

    private BatchWorker<StatsRequest> worker(Topic<StatsRequest> topic, String group, Upstream upstream) {
        return new BatchWorker<>(
                () -> log.join(topic, group), consumer -> new Handler(topic, consumer), upstream, clock);
    }

    private final class Handler implements BatchHandler<StatsRequest> {
        private final String topic;
        private final boolean isLive;
        private final RetryQueue<StatsRequest> retries;
        private final BatchQueue<Request> batches = new BatchQueue<>();
        // A burst's summaries go out together. One batch at a time, each would cost both topologies several
        // transactions.
        private final List<Map.Entry<Request, StatsSummary>> held = new ArrayList<>();
        private Instant heldSince = Instant.EPOCH;
        // Failed as a batch of one, and is to be asked about with plain queries.
        private @Nullable Request alone;
        private boolean batchWasRefused;

        Handler(Topic<StatsRequest> topic, GroupConsumer<StatsRequest> consumer) {
            this.topic = topic.name();
            isLive = this.topic.equals(log.topics().statsRequests().name());
            retries = new RetryQueue<>(
                    consumer, entry -> log.append(topic, entry.key(), entry.value()), OF_ONE_RUN, clock);
        }

        @Override
        public int room() {
            if (!batches.isEmpty() || retries.isFull()) {
                return 0;
            }
            // Short runs are answered without a query, so the throttle alone would not keep them from flooding the
            // ledger.
            return isLive ? MOST_TAKEN : Math.min(MOST_TAKEN, pace.room());
        }

        @Override
        public void add(List<TopicRecord<StatsRequest>> entries) {
            if (!isLive) {
                pace.spend(entries.size());
            }
            enqueue(retries.admit(entries));
        }

        @Override
        public boolean isReady() {
            if (batches.isEmpty()) {
                enqueue(retries.takeDue(1));
            }
            postponed.put(topic, retries.size());
            if (isLive) {
                liveIsWaiting = !batches.isEmpty();
            }
            return !batches.isEmpty();
        }

        @Override
        public Duration takeTurn() {
            Duration hidden = stillHidden(batches.first());
            if (!hidden.isZero()) {
                release();
                return hidden;
            }
            return isLive || !liveIsWaiting ? throttle.tryAcquire() : BACKLOG_PAUSE;
        }

        /** The time until the server shows the last samples of these runs. */
        private Duration stillHidden(List<Request> batch) {
            // A request is no older than its run's end, whatever Slurm's clock says.
            long lastEnd = batch.stream()
                    .mapToLong(each ->
                            Math.min(each.span().end() * 1000, each.entry().timestamp()))
                    .max()
                    .orElseThrow();
            Duration delay = summarizer.settings().delay();
            long left = lastEnd + delay.toMillis() - clock.millis();
            return left > 0 && left <= delay.toMillis() ? Duration.ofMillis(left) : Duration.ZERO;
        }

        @Override
        public boolean serve() throws IOException, InterruptedException {
            if (needsProbe) {
                probe();
                // With only runs left that fail for reasons of their own, nothing else would show that it is up.
                return retries.failures(batches.first().get(0).entry()) > 0;
            }
            Request first = batches.first().get(0);
            boolean isRetry = retries.failures(first.entry()) > 0;
            boolean perJob = isRetry
                    || first.equals(alone)
                    || summarizer.settings().perJobQueries()
                    || clock.instant().isBefore(perJobUntil);
            if (perJob) {
                batches.isolateFirst();
            }
            try {
                batches.serveFirst(batch -> askOrGiveUp(batch, perJob), request -> failedAlone(request, perJob));
            } catch (PrometheusException e) {
                needsProbe = true;
                batchWasRefused = !perJob && e.status() == BAD_QUERY;
                release();
                // A run that is known to fail has a back-off of its own, and must not slow the others down.
                if (isRetry) {
                    return false;
                }
                throw e;
            }
            if (batchWasRefused && first.equals(alone)) {
                logger.warn("Prometheus refuses batched queries, which need 2.33 or later; asking job by job");
                perJobUntil = clock.instant().plus(PER_JOB_PERIOD);
            }
            batchWasRefused = false;
            // The backlog gives way to live requests at any moment, so it keeps nothing back.
            if (!isLive || perJob || batches.isEmpty() || clock.instant().isAfter(heldSince.plus(LONGEST_HOLD))) {
                release();
            }
            return true;
        }

        private void probe() throws PrometheusException, InterruptedException {
            try {
                summarizer.probe(clock.instant().getEpochSecond());
                needsProbe = false;
            } catch (PrometheusException e) {
                batchWasRefused = false;
                throw e;
            }
        }

        private void askOrGiveUp(List<Request> batch, boolean perJob) throws PrometheusException, InterruptedException {
            try {
                ask(batch, perJob);
            } catch (PrometheusException e) {
                TopicRecord<StatsRequest> entry = batch.get(0).entry();
                if (!perJob || !e.isTooHeavy() || retries.failures(entry) + 1 < MOST_HEAVY_TRIES) {
                    throw e;
                }
                setAside(entry, "the run is too heavy for the server, even in parts. " + e.getMessage());
            }
        }

        private void setAside(TopicRecord<StatsRequest> entry, String reason) {
            StatsRequest asked = entry.value();
            if (asked != null) {
                log.reject(
                        "statistics of " + asked.getRun().getRunKey(),
                        reason,
                        asked.toString().getBytes(UTF_8));
            }
            retries.done(entry);
        }

        private void ask(List<Request> batch, boolean perJob) throws PrometheusException, InterruptedException {
            List<RunInterval> spans = batch.stream().map(Request::span).toList();
            List<StatsSummary> answers = perJob
                    ? List.of(summarizer.alone(
                            spans.get(0), retries.failures(batch.get(0).entry()), throttle::acquire))
                    : summarizer.together(spans, throttle::acquire);
            heldSince = held.isEmpty() ? clock.instant() : heldSince;
            for (int at = 0; at < batch.size(); at++) {
                held.add(Map.entry(batch.get(at), answers.get(at)));
            }
        }

        private boolean failedAlone(Request request, boolean perJob) {
            alone = perJob ? null : request;
            if (perJob) {
                if (retries.failures(request.entry()) == 0) {
                    logger.warn(
                            "No statistics yet for run {}; it is tried again later",
                            request.span().run().getRunKey());
                }
                retries.postpone(request.entry());
            }
            return perJob;
        }

        private void release() {
            held.forEach(each -> answer(each.getKey(), each.getValue()));
            held.clear();
        }

        private void enqueue(List<TopicRecord<StatsRequest>> entries) {
            var requests = new ArrayList<Request>();
            for (TopicRecord<StatsRequest> entry : entries) {
                StatsRequest asked = entry.value();
                RunInterval span = asked == null ? null : RunInterval.of(asked.getRun());
                if (span == null) {
                    setAside(entry, "the run has no start or no end, so there is no time to ask Prometheus about");
                } else if (summarizer.isShort(span)) {
                    answer(new Request(entry, span), span.summary(JobSummary.SHORT));
                } else {
                    requests.add(new Request(entry, span));
                }
            }
            summarizer.batches(requests, Request::span).forEach(batches::add);
        }

        private void answer(Request request, StatsSummary body) {
            Run run = request.span().run();
            var event = Events.of(run.getCluster(), run.getJobId(), Events.stamp(clock.instant()), body);
            event.setImported(run.getImported());
            log.append(event);
            summaries.inc();
            retries.done(request.entry());
        }
    }
}
