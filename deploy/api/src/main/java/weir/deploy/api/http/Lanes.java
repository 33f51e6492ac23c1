package weir.deploy.api.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;

/** The threads and queues of the lanes. A request that waits for its turn holds no thread. */
final class Lanes implements AutoCloseable {
    static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

    private final Map<Lane, ThreadPoolExecutor> pools = new EnumMap<>(Lane.class);
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, named("queues"));
    private final Duration longestWait;

    Lanes(Duration longestWait) {
        this.longestWait = longestWait;
        timer.setRemoveOnCancelPolicy(true);
        for (Lane lane : Lane.values()) {
            var pool = new ThreadPoolExecutor(
                    lane.threads(), lane.threads(), 1, MINUTES, new LinkedBlockingQueue<>(), named(lane.toString()));
            pool.allowCoreThreadTimeOut(true);
            pools.put(lane, pool);
        }
    }

    /**
     * Does new work in its turn. The result is a refusal if the queue is full or the turn is too long in coming.
     * Work whose connection closes leaves the queue.
     */
    <T> CompletableFuture<T> admit(Lane lane, Peer peer, Callable<T> work) {
        if (pool(lane).getQueue().size() >= lane.queue()) {
            return CompletableFuture.failedFuture(ApiException.unavailable(
                    "too many " + lane + " are queued; the limit is " + lane.queue() + ". Try again in a moment"));
        }
        return enqueue(lane, peer, !lane.isPatient(), work);
    }

    /** The same for the next part of work that has begun, which is never refused. */
    <T> CompletableFuture<T> resume(Lane lane, Peer peer, Callable<T> work) {
        return enqueue(lane, peer, false, work);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        pools.values().forEach(ThreadPoolExecutor::shutdownNow);
    }

    private <T> CompletableFuture<T> enqueue(Lane lane, Peer peer, boolean expires, Callable<T> work) {
        var result = new CompletableFuture<T>();
        Runnable task = () -> {
            try {
                result.complete(work.call());
            } catch (Exception e) {
                result.completeExceptionally(e);
            } catch (Error e) {
                result.completeExceptionally(new IllegalStateException(e));
            }
        };
        Consumer<ApiException> withdraw = reason -> {
            if (pool(lane).remove(task)) {
                result.completeExceptionally(reason);
            }
        };
        peer.whenClosed(() -> withdraw.accept(ApiException.unavailable("the connection was closed")));
        pool(lane).execute(task);
        if (expires) {
            Future<?> expiry = timer.schedule(
                    () -> withdraw.accept(ApiException.unavailable("other " + lane + " kept this request queued for "
                            + longestWait.toSeconds() + " s, which is the limit. Try again in a moment")),
                    longestWait.toMillis(),
                    MILLISECONDS);
            var unused = result.whenComplete((value, failure) -> expiry.cancel(false));
        }
        return result;
    }

    private ThreadPoolExecutor pool(Lane lane) {
        return requireNonNull(pools.get(lane));
    }

    private static ThreadFactory named(String name) {
        return new ThreadFactoryBuilder()
                .setNameFormat("weir-http-" + name.replace(' ', '-') + "-%d")
                .setDaemon(true)
                .build();
    }
}
