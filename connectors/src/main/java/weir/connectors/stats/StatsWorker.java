package weir.connectors.stats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Backoff;
import weir.connectors.log.Entry;
import weir.connectors.log.Log;
import weir.connectors.log.Throttle;
import weir.connectors.log.Tray;
import weir.connectors.stats.Lane.Batch;
import weir.connectors.stats.Lane.Request;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;

/**
 * Answers each request for statistics with a StatsSummary event.
 *
 * <ul>
 *   <li>Live requests go first: it looks for them before every batch of the backlog.
 *   <li>A batch that fails is halved, down to one run, which is then asked about with plain queries.
 *   <li>A run that still fails is put off and holds up nothing. No request is given up, and no failure becomes JS1:None.
 *   <li>While Prometheus fails even a trivial query, only that query is sent.
 * </ul>
 */
public final class StatsWorker {
    private static final Logger logger = LoggerFactory.getLogger(StatsWorker.class);
    private static final Backoff AFTER_FAILURE = new Backoff(Duration.ofMillis(25), Duration.ofSeconds(10));
    private static final Backoff OF_ONE_RUN = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(10));
    private static final Duration NAP = Duration.ofMillis(100);
    private static final Duration DOZE = Duration.ofSeconds(2);
    private static final int NAPS_BEFORE_DOZING = 100;
    /** After so long, batches are tried again on a server that refused one, in case it was upgraded. */
    private static final Duration PER_JOB_SPELL = Duration.ofMinutes(30);

    private static final int BAD_QUERY = 400;

    private final Log log;
    private final Summarizer summarizer;
    private final Throttle throttle;
    private final Clock clock;
    private final AtomicLong summaries = new AtomicLong();
    private volatile int putOff;
    private volatile @Nullable String trouble;

    private @Nullable Lane backlog;
    private int failuresInRow;
    private long naps;
    private boolean doubtful;
    private Instant restUntil = Instant.EPOCH;
    private @Nullable Span refusedAsBatch;
    private Instant perJobUntil = Instant.EPOCH;

    public StatsWorker(Log log, Summarizer summarizer, Throttle throttle, Clock clock) {
        this.log = log;
        this.summarizer = summarizer;
        this.throttle = throttle;
        this.clock = clock;
    }

    public long summaries() {
        return summaries.get();
    }

    /** Runs whose own queries failed, and that wait for another try. */
    public int putOff() {
        return putOff;
    }

    /** The last failure, until things work again. */
    public @Nullable String trouble() {
        return trouble;
    }

    /** Works until the thread is interrupted. */
    public void run() throws InterruptedException {
        try (Lane live = lane(log.topics().statsRequests(), "stats")) {
            while (!Thread.currentThread().isInterrupted()) {
                step(live);
            }
        } finally {
            closeBacklog();
        }
    }

    private void step(Lane live) throws InterruptedException {
        Lane lane = choose(live);
        if (lane == null) {
            // A live request ends this at once. The backlog and runs that were put off can wait as long.
            live.hasNew(naps++ < NAPS_BEFORE_DOZING ? NAP : DOZE);
        } else {
            naps = 0;
            Duration wait = Duration.between(clock.instant(), restUntil);
            wait = wait.isNegative() || wait.isZero() ? throttle.tryAcquire() : wait;
            if (!wait.isZero()) {
                idle(live, wait);
            } else if (doubtful) {
                probe();
            } else {
                serve(lane, lane.next(), live);
                // However long one lane has the worker, the other must keep its place in its group.
                idle(live, Duration.ZERO);
            }
        }
        live.tray().commitNowAndThen();
        if (backlog != null) {
            backlog.tray().commitNowAndThen();
        }
        putOff = live.tray().countPutOff()
                + (backlog == null ? 0 : backlog.tray().countPutOff());
    }

    private @Nullable Lane choose(Lane live) {
        if (live.hasNew(Duration.ZERO) || live.hasDue()) {
            return live;
        }
        // Whichever instance has the live requests has the backlog too, so that one rate limit covers both.
        if (!live.tray().isAssigned()) {
            closeBacklog();
            return null;
        }
        if (backlog == null) {
            backlog = lane(log.topics().statsBacklog(), "stats-backlog");
        }
        return backlog.hasDue() || backlog.hasNew(Duration.ZERO) ? backlog : null;
    }

    private void serve(Lane lane, Batch batch, Lane live) throws InterruptedException {
        List<Request> requests = batch.requests();
        boolean perJob = batch.perJob()
                || summarizer.settings().perJobQueries()
                || clock.instant().isBefore(perJobUntil);
        if (perJob && requests.size() > 1) {
            lane.push(new Batch(requests.subList(1, requests.size()), false, false));
            requests = requests.subList(0, 1);
        }
        List<Span> spans = requests.stream().map(Request::span).toList();
        try {
            List<String> answers = perJob
                    ? List.of(summarizer.alone(spans.get(0), () -> awaitTurn(live)))
                    : summarizer.together(spans);
            for (int at = 0; at < requests.size(); at++) {
                lane.hold(requests.get(at), answers.get(at), clock.instant());
            }
            succeeded(spans.get(0));
        } catch (PrometheusException e) {
            tryOtherwise(lane, requests, perJob, e);
            // A run that is known to fail has a back-off of its own, and must not slow the others down.
            failed(e, batch.retry() ? 0 : 1);
        }
        // The backlog gives way to live requests at any moment, so it keeps nothing back.
        if (lane != live || perJob || doubtful || lane.shouldRelease(clock.instant())) {
            lane.release(this::answer);
        }
    }

    /** A batch is halved even after an outage, because it may have been this batch that brought the server down. */
    private void tryOtherwise(Lane lane, List<Request> requests, boolean perJob, PrometheusException failure) {
        Request first = requests.get(0);
        if (perJob) {
            if (lane.tray().failures(first.entry()) == 0) {
                logger.warn(
                        "No statistics yet for run {}; it is put off: {}",
                        first.span().run().getRunKey(),
                        failure.getMessage());
            }
            lane.tray().putOff(first.entry());
        } else if (requests.size() == 1) {
            refusedAsBatch = failure.status() == BAD_QUERY ? first.span() : null;
            lane.push(new Batch(requests, true, false));
        } else {
            int half = requests.size() / 2;
            lane.push(new Batch(requests.subList(half, requests.size()), false, false));
            lane.push(new Batch(requests.subList(0, half), false, false));
        }
    }

    private void succeeded(Span span) {
        if (span.equals(refusedAsBatch)) {
            logger.warn("Prometheus refuses batched queries, which need 2.33 or later; asking job by job");
            perJobUntil = clock.instant().plus(PER_JOB_SPELL);
        }
        refusedAsBatch = null;
        failuresInRow = 0;
        trouble = null;
    }

    private void failed(PrometheusException failure, int weight) {
        if (trouble == null && weight > 0) {
            logger.warn("{}; the requests wait and are tried again", failure.getMessage());
        }
        trouble = failure.getMessage();
        doubtful = true;
        failuresInRow += weight;
        restUntil = clock.instant().plus(AFTER_FAILURE.delay(failuresInRow));
    }

    private void probe() throws InterruptedException {
        try {
            summarizer.probe(clock.instant().getEpochSecond());
            doubtful = false;
        } catch (PrometheusException e) {
            refusedAsBatch = null;
            failed(e, 1);
        }
    }

    private @Nullable Span needsQuery(Entry<StatsRequest> entry) {
        StatsRequest request = entry.value();
        if (request == null) {
            return null;
        }
        Span span = Span.of(request.getRun());
        if (span == null) {
            log.reject(
                    "statistics of " + request.getRun().getRunKey(),
                    "the run has no start or no end, so there is no time to ask Prometheus about",
                    request.toString().getBytes(UTF_8));
        } else if (summarizer.isShort(span)) {
            answer(span, JobSummary.SHORT);
            return null;
        }
        return span;
    }

    private void answer(Span span, String summary) {
        var run = span.run();
        var body = new StatsSummary(run.getProvisional() ? null : run.getSubmitTime(), span.start(), summary);
        var event = Events.of(run.getCluster(), run.getJobId(), Events.stamp(clock.instant()), body);
        event.setImported(run.getImported());
        var unused = log.append(event);
        summaries.incrementAndGet();
    }

    private void awaitTurn(Lane live) {
        idle(live, Duration.ZERO);
        for (Duration wait = throttle.tryAcquire(); !wait.isZero(); wait = throttle.tryAcquire()) {
            idle(live, wait);
        }
    }

    private void idle(Lane live, Duration wait) {
        live.idle(wait.compareTo(NAP) < 0 ? wait : NAP);
        if (backlog != null) {
            backlog.idle(Duration.ZERO);
        }
    }

    private Lane lane(Topic<StatsRequest> topic, String group) {
        return new Lane(new Tray<>(log, topic, group, OF_ONE_RUN, clock), summarizer, this::needsQuery);
    }

    private void closeBacklog() {
        Lane open = backlog;
        backlog = null;
        if (open != null) {
            open.close();
        }
    }
}
