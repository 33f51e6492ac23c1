package weir.streams.topology.dispatch;

import java.time.Duration;

/**
 * @param window how long lookups gather before they are asked for together
 * @param mailDeadline how long a mail waits for its figures
 * @param accounting there is an accounting source to ask
 * @param statistics there is a Prometheus to ask
 * @param logBegan in epoch milliseconds. What was heard earlier came in an export, and another Weir has counted it.
 */
public record DispatchSettings(
        Duration window,
        Duration mailDeadline,
        Duration retention,
        boolean accounting,
        boolean statistics,
        boolean writeBack,
        long logBegan) {

    private static final int MOST_DOUBLINGS = 20;
    private static final Duration KILL_WAIT_AND_MORE = Duration.ofSeconds(55);

    /**
     * In milliseconds, how much longer than the window a relayed run waits before accounting is asked. slurmdbd knows no
     * more than the relay has seen, and a cancelled job's steps can end up to KillWait after the job.
     */
    long relayGrace() {
        return Math.min(KILL_WAIT_AND_MORE.toMillis(), mailDeadline.toMillis() / 2);
    }

    /** In milliseconds: one window after the first lookup, and twice as long after each that follows. */
    long pauseAfter(int lookups) {
        return Math.max(1000, window.toMillis()) << Math.min(MOST_DOUBLINGS, Math.max(0, lookups - 1));
    }
}
