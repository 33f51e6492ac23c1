package weir.deploy.api.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.javalin.http.Context;
import java.io.Closeable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.runtime.log.TopicLog;
import weir.deploy.cli.protocol.Notices;

/** Keeps requests from waiting out an outage, as every call to the log would. */
public final class KafkaGuard implements Closeable {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** In an outage a new probe gets this long, which is enough to notice that the outage is over. */
    private static final Duration OUTAGE_TIMEOUT = Duration.ofMillis(500);

    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);

    private record Probe(CompletableFuture<Boolean> answered, long deadlineNanos) {}

    private final Predicate<Duration> answersWithin;
    private final Duration timeout;
    private final ExecutorService threads = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setNameFormat("weir-http-kafka-%d")
            .setDaemon(true)
            .build());
    private Probe latest = new Probe(CompletableFuture.completedFuture(true), 0);

    /** @param answersWithin asks Kafka something */
    public KafkaGuard(Predicate<Duration> answersWithin, Duration timeout) {
        this.answersWithin = answersWithin;
        this.timeout = timeout;
    }

    public static KafkaGuard of(TopicLog log) {
        List<TopicPartition> events = log.partitionsOf(log.topics().events());
        return new KafkaGuard(
                limit -> log.endsWithin(events, IsolationLevel.READ_UNCOMMITTED, limit)
                        .isPresent(),
                TIMEOUT);
    }

    /** Tells the caller, in a header that commands print, that the answer may be out of date. */
    public static void markStale(Context request) {
        request.header(Notices.HEADER, "Kafka does not answer, so this is what Weir had before the outage");
    }

    public static ApiException refusal() {
        return ApiException.unavailable("this needs Kafka, which does not answer; 'weir status' shows when it is back");
    }

    /** Refuses the request during an outage. */
    public void require() throws InterruptedException {
        if (!answers()) {
            throw refusal();
        }
    }

    /** The result of work that only reads, or nothing if Kafka is away or goes away before the work is done. */
    public <T> Optional<T> attempt(Callable<T> work) throws InterruptedException {
        if (!answers()) {
            return Optional.empty();
        }
        Future<T> result = threads.submit(work);
        try {
            while (true) {
                try {
                    return Optional.of(result.get(PROBE_INTERVAL.toMillis(), MILLISECONDS));
                } catch (TimeoutException slow) {
                    if (!answers()) {
                        return Optional.empty();
                    }
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException own ? own : new IllegalStateException(e);
        } finally {
            result.cancel(true);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private boolean answers() throws InterruptedException {
        Probe probe = probe();
        try {
            return probe.answered().get(probe.deadlineNanos() - System.nanoTime(), NANOSECONDS);
        } catch (TimeoutException | ExecutionException e) {
            return false;
        }
    }

    /** Callers share the probe that is under way. */
    private synchronized Probe probe() {
        if (latest.answered().isDone()) {
            boolean wasUp = latest.answered().exceptionally(failure -> false).join();
            latest = new Probe(
                    CompletableFuture.supplyAsync(() -> answersWithin.test(timeout), threads),
                    System.nanoTime() + (wasUp ? timeout : OUTAGE_TIMEOUT).toNanos());
        }
        return latest;
    }
}
