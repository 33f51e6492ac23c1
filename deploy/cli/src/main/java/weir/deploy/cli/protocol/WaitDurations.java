package weir.deploy.cli.protocol;

import java.time.Duration;
import weir.connectors.runtime.config.Values;

/** Time-outs and delays as a waiter writes them. */
public final class WaitDurations {
    private static final Duration LONGEST = Duration.ofDays(3650);

    private WaitDurations() {}

    /** Reads 90s or 5m. A bare number counts seconds, as for timeout(1). */
    public static Duration parse(String text) {
        Duration span = Values.duration(text.matches("\\d+") ? text + "s" : text);
        return span.compareTo(LONGEST) > 0 ? LONGEST : span;
    }
}
