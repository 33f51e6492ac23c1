package weir.connectors.runtime.command;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;

/**
 * Turns SIGTERM and SIGINT into an interrupt of the command's thread. The process then waits until this is closed, and
 * exits 0.
 */
public final class StopSignal implements AutoCloseable {
    private static final long LONGEST_STOP_SECONDS = 60;

    private final CountDownLatch finished = new CountDownLatch(1);
    private volatile boolean come;

    private StopSignal() {}

    public static StopSignal interruptThisThread() {
        var signal = new StopSignal();
        Thread thread = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> signal.stop(thread), "weir-stop"));
        return signal;
    }

    public boolean hasCome() {
        return come;
    }

    /** Ends only by throwing, when the signal comes. */
    public void await() throws InterruptedException {
        new CountDownLatch(1).await();
    }

    @Override
    public void close() {
        finished.countDown();
    }

    private void stop(Thread thread) {
        if (finished.getCount() == 0) {
            return;
        }
        come = true;
        thread.interrupt();
        try {
            // Left alone, the JVM would exit 143, which service managers show as a failure.
            Runtime.getRuntime().halt(finished.await(LONGEST_STOP_SECONDS, SECONDS) ? 0 : 1);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
