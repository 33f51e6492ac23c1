package weir.deploy.cli.protocol;

import java.util.Locale;

/** How a wait ends. Of several jobs' outcomes, the later in this order counts. */
public enum WaitOutcome {
    REACHED(0),
    /** The job ended without reaching the goal. */
    ENDED(1),
    TIMEOUT(124),
    UNKNOWN(2);

    private final int exitCode;

    WaitOutcome(int exitCode) {
        this.exitCode = exitCode;
    }

    public int exitCode() {
        return exitCode;
    }

    public WaitOutcome worse(WaitOutcome other) {
        return compareTo(other) >= 0 ? this : other;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
