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

/** Runs the work of each {@link RequestQueue} on its threads. A request that waits for its turn holds no thread. */
final class RequestQueues implements AutoCloseable {
    static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

    private final Map<RequestQueue, ThreadPoolExecutor> pools = new EnumMap<>(RequestQueue.class);
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, named("queues"));
    private final Duration longestWait;

    RequestQueues(Duration longestWait) {
        this.longestWait = longestWait;
        timer.setRemoveOnCancelPolicy(true);
        for (RequestQueue queue : RequestQueue.values()) {
            var pool = new ThreadPoolExecutor(
                    queue.threads(), queue.threads(), 1, MINUTES, new LinkedBlockingQueue<>(), named(queue.toString()));
            pool.allowCoreThreadTimeOut(true);
            pools.put(queue, pool);
        }
    }

    /**
     * Does new work in its turn. The result is a refusal if the queue is full or the turn is too long in coming.
     * Work whose connection closes leaves the queue.
     */
    <T> CompletableFuture<T> admit(RequestQueue queue, Peer peer, Callable<T> work) {
        if (pool(queue).getQueue().size() >= queue.capacity()) {
            return CompletableFuture.failedFuture(ApiException.unavailable(
                    "too many " + queue + " are queued; the limit is " + queue.capacity() + ". Try again in a moment"));
        }
        return enqueue(queue, peer, !queue.isForAdministration(), work);
    }

    /** The same for the next part of work that has begun, which is never refused. */
    <T> CompletableFuture<T> resume(RequestQueue queue, Peer peer, Callable<T> work) {
        return enqueue(queue, peer, false, work);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        pools.values().forEach(ThreadPoolExecutor::shutdownNow);
    }

    private <T> CompletableFuture<T> enqueue(RequestQueue queue, Peer peer, boolean expires, Callable<T> work) {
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
            if (pool(queue).remove(task)) {
                result.completeExceptionally(reason);
            }
        };
        peer.whenClosed(() -> withdraw.accept(ApiException.unavailable("the connection was closed")));
        pool(queue).execute(task);
        if (expires) {
            Future<?> expiry = timer.schedule(
                    () -> withdraw.accept(ApiException.unavailable("other " + queue + " kept this request queued for "
                            + longestWait.toSeconds() + " s, which is the limit. Try again in a moment")),
                    longestWait.toMillis(),
                    MILLISECONDS);
            var unused = result.whenComplete((value, failure) -> expiry.cancel(false));
        }
        return result;
    }

    private ThreadPoolExecutor pool(RequestQueue queue) {
        return requireNonNull(pools.get(queue));
    }

    private static ThreadFactory named(String name) {
        return new ThreadFactoryBuilder()
                .setNameFormat("weir-http-" + name.replace(' ', '-') + "-%d")
                .setDaemon(true)
                .build();
    }
}
