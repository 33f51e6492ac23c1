package weir.connectors.runtime.health;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.runtime.text.Words;

/** One thing that is either up or degraded, such as an outside service or a worker. Thread-safe, and never blocks. */
public final class HealthPart {
    private static final Logger log = LoggerFactory.getLogger(HealthPart.class);
    private static final int LONGEST_CAUSE = 1000;

    /** In the order in which they are shown. */
    public enum Kind {
        SERVICE,
        RELAY,
        SPOOL,
        TOPOLOGY,
        WORKER,
        CONFIGURATION;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** @param cause the latest, with secrets masked */
    public record Trouble(String cause, Instant since) {}

    private final Kind kind;
    private final String name;
    private final InstantSource clock;
    private @Nullable Trouble trouble;
    private Instant until = Instant.MAX;

    public HealthPart(Kind kind, String name, InstantSource clock) {
        this.kind = kind;
        this.name = name;
        this.clock = clock;
    }

    public Kind kind() {
        return kind;
    }

    public String name() {
        return name;
    }

    /** What messages call it. The names of services and of the spool speak for themselves. */
    public String title() {
        return kind == Kind.SERVICE || kind.label().equals(name) ? name : kind.label() + " " + name;
    }

    /** Empty while it is up. */
    public synchronized Optional<Trouble> trouble() {
        return Optional.ofNullable(trouble).filter(any -> clock.instant().isBefore(until));
    }

    /** Returns whether it was up until now. */
    public synchronized boolean degrade(String cause) {
        Optional<Trouble> before = trouble();
        trouble = new Trouble(
                Words.shorten(Secrets.mask(cause), LONGEST_CAUSE),
                before.map(Trouble::since).orElseGet(() -> clock.instant().truncatedTo(ChronoUnit.SECONDS)));
        until = Instant.MAX;
        return before.isEmpty();
    }

    /** For a failure whose end nobody will report: the part is up again unless it fails anew within this time. */
    public synchronized void degradeFor(String cause, Duration time) {
        degrade(cause);
        until = clock.instant().plus(time);
    }

    /** Returns whether it was degraded until now. */
    public synchronized boolean recover() {
        boolean wasDegraded = trouble().isPresent();
        trouble = null;
        return wasDegraded;
    }

    /** Takes the result of a check, which is empty if all is well, and logs a change. */
    public void report(Optional<String> cause) {
        if (cause.isPresent() && degrade(cause.get())) {
            log.warn("{} is degraded: {}", title(), cause.get());
        } else if (cause.isEmpty() && recover()) {
            log.info("{} is up again", title());
        }
    }
}
