package weir.deploy.standins.call;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.InstantSource;
import java.util.function.Supplier;

/** A {@link Freshness} with its thread. Its checks pass until a test says that the ledger is behind. */
public final class RunningFreshness implements AutoCloseable {
    private final Freshness freshness;
    private final Thread checks = new Thread(this::run);
    private volatile boolean isBehind;

    public RunningFreshness(InstantSource clock) {
        freshness = new Freshness(this::check, clock);
        checks.start();
    }

    /** Waits for whatever the answer waits for, as the route does. */
    public static Answer finalAnswer(Supplier<Answer> step) {
        try {
            Answer answer = step.get();
            if (answer instanceof Answer.Later later) {
                later.ready().join();
                return finalAnswer(later.then());
            }
            return answer;
        } catch (HandOver e) {
            return e.answer();
        }
    }

    public Freshness get() {
        return freshness;
    }

    public void fallBehind() {
        isBehind = true;
    }

    @Override
    public void close() {
        checks.interrupt();
        Uninterruptibles.joinUninterruptibly(checks);
    }

    private void run() {
        try {
            freshness.run();
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void check() {
        if (isBehind) {
            throw new HandOver(Reason.BEHIND, "the ledger is behind");
        }
    }
}
