package weir.deploy.api.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.javalin.http.Context;
import java.io.Closeable;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import weir.deploy.cli.protocol.Notices;

/** Keeps requests from waiting out an outage, as every call to the log would. */
public final class KafkaGuard implements Closeable {
    public static final Duration PATIENCE = Duration.ofSeconds(5);

    /** In an outage a new question gets this long, which is enough to notice that the outage is over. */
    private static final Duration BRIEF_PATIENCE = Duration.ofMillis(500);

    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

    private record Question(CompletableFuture<Boolean> answered, long deadlineNanos) {}

    private final Predicate<Duration> answersWithin;
    private final Duration patience;
    private final ExecutorService threads = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setNameFormat("weir-http-kafka-%d")
            .setDaemon(true)
            .build());
    private Question latest = new Question(CompletableFuture.completedFuture(true), 0);

    /** @param answersWithin asks Kafka something */
    public KafkaGuard(Predicate<Duration> answersWithin, Duration patience) {
        this.answersWithin = answersWithin;
        this.patience = patience;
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
                    return Optional.of(result.get(BETWEEN_LOOKS.toMillis(), MILLISECONDS));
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
        Question question = ask();
        try {
            return question.answered().get(question.deadlineNanos() - System.nanoTime(), NANOSECONDS);
        } catch (TimeoutException | ExecutionException e) {
            return false;
        }
    }

    /** Callers share the question that is under way. */
    private synchronized Question ask() {
        if (latest.answered().isDone()) {
            boolean wasUp = latest.answered().exceptionally(failure -> false).join();
            latest = new Question(
                    CompletableFuture.supplyAsync(() -> answersWithin.test(patience), threads),
                    System.nanoTime() + (wasUp ? patience : BRIEF_PATIENCE).toNanos());
        }
        return latest;
    }
}
