package weir.connectors.runtime.worker;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.InterruptException;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;

/**
 * The loop of every worker: consume, wait for a turn, call, back off in an outage, and commit what is done. It never
 * sleeps outside a poll, so it keeps its place in its group however long an outage lasts.
 */
public final class BatchWorker<V> {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration COMMIT_INTERVAL = Duration.ofSeconds(1);

    private final Supplier<GroupConsumer<V>> join;
    private final Function<GroupConsumer<V>, BatchHandler<V>> handlers;
    private final Upstream upstream;
    private final InstantSource clock;
    private final Lease lease = new Lease();
    private Instant failedAt = Instant.EPOCH;
    private Duration pause = Duration.ZERO;
    private Instant committedAt = Instant.EPOCH;

    public BatchWorker(
            Supplier<GroupConsumer<V>> join,
            Function<GroupConsumer<V>, BatchHandler<V>> handlers,
            Upstream upstream,
            InstantSource clock) {
        this.join = join;
        this.handlers = handlers;
        this.upstream = upstream;
        this.clock = clock;
    }

    /** For entries that are finished as they come, with no call to an outside service. */
    public static <V> BatchWorker<V> forEach(
            Supplier<GroupConsumer<V>> join, Consumer<TopicRecord<V>> action, InstantSource clock) {
        return new BatchWorker<>(
                join,
                consumer -> new AtOnce<>(consumer, action),
                new Upstream("", new Backoff(POLL, POLL), clock),
                clock);
    }

    /** Held while this instance serves any partition. */
    public Lease lease() {
        return lease;
    }

    /** Runs until interrupted. It may be run again after a failure, and goes on from the last commit. */
    public void run() {
        runWhile(() -> true);
    }

    /** Leaves the group once the condition is false. */
    public void runWhile(BooleanSupplier wanted) {
        try (GroupConsumer<V> consumer = join.get()) {
            try {
                loop(consumer, wanted);
            } catch (InterruptedException | InterruptException stopped) {
                Thread.currentThread().interrupt();
            }
            consumer.commit();
        } finally {
            lease.set(false);
        }
    }

    private void loop(GroupConsumer<V> consumer, BooleanSupplier wanted) throws InterruptedException {
        BatchHandler<V> handler = newHandler(consumer);
        Duration wait = POLL;
        try {
            while (wanted.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
                List<TopicRecord<V>> entries = consumer.poll(handler.room(), wait);
                if (consumer.wasRevoked()) {
                    handler = newHandler(consumer);
                }
                if (lease.isHeld() && !consumer.isAssigned()) {
                    upstream.handedOver();
                }
                lease.set(consumer.isAssigned());
                boolean idle = false;
                if (!entries.isEmpty()) {
                    // All that has arrived is taken before a call, which makes for full batches.
                    handler.add(entries);
                    wait = Duration.ZERO;
                } else if (handler.isReady()) {
                    wait = Comparators.min(serve(handler), POLL);
                } else {
                    idle = !wait.isZero();
                    wait = POLL;
                }
                if (idle || since(committedAt).compareTo(COMMIT_INTERVAL) >= 0) {
                    consumer.commit();
                    committedAt = clock.instant();
                }
            }
        } finally {
            handler.endCalls();
        }
    }

    private BatchHandler<V> newHandler(GroupConsumer<V> consumer) {
        BatchHandler<V> handler = handlers.apply(consumer);
        consumer.beforeRevoking(handler::endCalls);
        return handler;
    }

    /** Returns the time until it is worth trying again. */
    private Duration serve(BatchHandler<V> handler) throws InterruptedException {
        Duration left = pause.minus(since(failedAt));
        Duration wait = left.compareTo(Duration.ZERO) > 0 ? left : handler.takeTurn();
        if (wait.isZero()) {
            try {
                if (handler.serve()) {
                    upstream.answered();
                }
            } catch (IOException e) {
                pause = upstream.failed(String.valueOf(e.getMessage()));
                failedAt = clock.instant();
            }
        }
        return wait;
    }

    /** A clock that was set back must not stall the work. */
    private Duration since(Instant then) {
        return Duration.between(then, clock.instant()).abs();
    }

    private record AtOnce<V>(GroupConsumer<V> consumer, Consumer<TopicRecord<V>> action) implements BatchHandler<V> {
        @Override
        public int room() {
            return Integer.MAX_VALUE;
        }

        @Override
        public void add(List<TopicRecord<V>> entries) {
            for (TopicRecord<V> entry : entries) {
                action.accept(entry);
                consumer.done(entry.position());
            }
        }

        @Override
        public boolean isReady() {
            return false;
        }

        @Override
        public boolean serve() {
            return false;
        }
    }
}
