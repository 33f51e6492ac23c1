package weir.connectors.notify.outbox;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.outbox.DeliveryChannel.Draft;

/** A thread for each of a channel's connections. Each takes the scheduler's next message once it is done with its last. */
final class Connections {
    private static final Duration LINGER = Duration.ofSeconds(5);
    // Retries and digests fall due by the clock, and nobody announces that.
    private static final Duration NAP = Duration.ofMillis(100);

    private final DeliveryChannel channel;
    private final RecipientScheduler scheduler;
    private final RouteState route;
    private final Sender sender;
    private final Clock clock;
    private final ExecutorService writer;
    private final Drafts drafts;
    private final List<Thread> threads = new ArrayList<>();
    private boolean paused;
    private volatile boolean stopping;
    private volatile @Nullable Throwable failure;

    private record Turn(List<QueuedMessage> messages, Supplier<Draft> draft) {}

    Connections(DeliveryChannel channel, RecipientScheduler scheduler, RouteState route, Sender sender, Clock clock) {
        this.channel = channel;
        this.scheduler = scheduler;
        this.route = route;
        this.sender = sender;
        this.clock = clock;
        writer = Executors.newSingleThreadExecutor(threadsNamed("writer"));
        drafts = new Drafts(channel, writer);
    }

    void start() {
        ThreadFactory factory = threadsNamed("%d");
        IntStream.range(0, channel.connections()).forEach(number -> threads.add(factory.newThread(() -> work(number))));
        threads.forEach(Thread::start);
    }

    /** No further message is begun until {@link #resume}. */
    synchronized void pause() {
        paused = true;
    }

    /** Also says that the scheduler has more. */
    synchronized void resume() {
        paused = false;
        notifyAll();
    }

    /** Throws what has ended a connection's thread, such as Kafka's refusal of a receipt. */
    void throwFailure() {
        Throwable cause = failure;
        if (cause != null) {
            throw new IllegalStateException("a connection for " + channel.kind() + " failed", cause);
        }
    }

    /** Returns once the messages in flight have their receipts. An interrupt is passed on to their threads. */
    void stop() {
        synchronized (this) {
            stopping = true;
            notifyAll();
        }
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            threads.forEach(Thread::interrupt);
            threads.forEach(Uninterruptibles::joinUninterruptibly);
            Thread.currentThread().interrupt();
        } finally {
            writer.shutdownNow();
        }
    }

    private void work(int connection) {
        Instant lastUsed = clock.instant();
        try {
            while (!stopping) {
                Turn turn = awaitTurn(connection);
                if (turn != null) {
                    sender.send(connection, turn.messages(), turn.draft());
                    lastUsed = clock.instant();
                    announce();
                } else if (clock.instant().isAfter(lastUsed.plus(LINGER))) {
                    channel.hangUp(connection);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException | Error e) {
            // Without receipts, whatever the others sent would be sent again.
            stopping = true;
            failure = e;
        } finally {
            channel.hangUp(connection);
        }
    }

    /** Returns null after a short wait if this connection has nothing to send. */
    private synchronized @Nullable Turn awaitTurn(int connection) throws InterruptedException {
        Duration wait;
        synchronized (scheduler) {
            Instant now = clock.instant();
            boolean ready = !paused && !stopping && scheduler.hasReady(now);
            wait = ready ? route.tryAcquire(connection) : NAP;
            if (wait.isZero()) {
                List<QueuedMessage> messages = scheduler.take(now);
                return new Turn(messages, drafts.take(messages.get(0), scheduler.upcoming(channel.connections(), now)));
            }
        }
        if (!stopping) {
            TimeUnit.NANOSECONDS.timedWait(this, Comparators.min(wait, NAP).toNanos());
        }
        return null;
    }

    private synchronized void announce() {
        notifyAll();
    }

    private ThreadFactory threadsNamed(String ending) {
        return new ThreadFactoryBuilder()
                .setNameFormat("weir-" + channel.kind() + "-" + ending)
                .setDaemon(true)
                .build();
    }
}
