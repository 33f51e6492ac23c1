package weir.connectors.runtime.worker;

import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.text.Causes;

/** Threads that are restarted when they fail and interrupted when the service stops. */
public final class Workers {
    /** Runs until it is interrupted. If it throws it is run again after a delay; if it returns it is finished. */
    @FunctionalInterface
    public interface Task {
        void run() throws Exception;
    }

    private static final Logger log = LoggerFactory.getLogger(Workers.class);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));
    private static final Duration HEALTHY_AFTER = Duration.ofMinutes(2);

    private static final Duration RECOVERED_AFTER = Duration.ofSeconds(20);

    private final Health health;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final Map<String, String> failures = new ConcurrentHashMap<>();
    private volatile boolean stopping;
    private long restarts;

    /** For threads whose health nobody reads. */
    public Workers() {
        this(new Health(InstantSource.system()));
    }

    public Workers(Health health) {
        this.health = health;
    }

    public void start(String name, Task task) {
        HealthPart part = health.part(HealthPart.Kind.WORKER, name);
        var thread = new Thread(() -> supervise(name, task, part), "weir-" + name);
        thread.setDaemon(true);

        threads.add(thread);
        thread.start();
    }

    /** By worker, how often it has failed and why it did last. */
    public Map<String, String> failures() {
        return new TreeMap<>(failures);
    }

    /** Interrupts every task and runs it again at once, which counts as no failure. */
    public synchronized void restart() {
        restarts++;
        threads.forEach(Thread::interrupt);
    }

    public void stop(Duration limit) throws InterruptedException {
        stopping = true;
        threads.forEach(Thread::interrupt);
        long deadline = System.nanoTime() + limit.toNanos();
        for (Thread thread : threads) {
            TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            if (thread.isAlive()) {
                log.warn("{} is still busy; stopping without it", thread.getName());
            }
        }
    }

    /** Returns when the task has finished or the service stops, and not because of a restart. */
    private void runThroughRestarts(Task task) throws Exception {
        long round = beginRound();
        while (!stopping) {
            try {
                task.run();
                if (!isOver(round)) {
                    return;
                }
            } catch (Exception e) {
                if (!isOver(round)) {
                    throw e;
                }
            }
            round = beginRound();
        }
    }

    private synchronized long beginRound() {
        Thread.interrupted();
        return restarts;
    }

    private synchronized boolean isOver(long round) {
        return restarts != round;
    }

    private void supervise(String name, Task task, HealthPart part) {
        int inRow = 0;
        for (int total = 1; !stopping; total++) {
            long started = System.nanoTime();
            try {
                runThroughRestarts(task);
                return;
            } catch (Throwable e) {
                if (stopping) {
                    return;
                }
                inRow = System.nanoTime() - started > HEALTHY_AFTER.toNanos() ? 1 : inRow + 1;
                // One that keeps failing has to run for longer before it counts as up again.
                part.degradeFor(
                        "it failed, and is started again: " + Causes.of(e),
                        BACKOFF.delay(inRow).plus(inRow == 1 ? RECOVERED_AFTER : HEALTHY_AFTER));
                failures.put(name, total + " so far, last: " + Causes.of(e));
                log.warn(
                        "{} failed and starts again in {} ms: {}",
                        name,
                        BACKOFF.delay(inRow).toMillis(),
                        Causes.of(e),
                        inRow == 1 ? e : null);
            }
            try {
                Thread.sleep(BACKOFF.delay(inRow).toMillis());
            } catch (InterruptedException e) {
                log.debug("{} was interrupted between attempts", name);
            }
        }
    }
}
