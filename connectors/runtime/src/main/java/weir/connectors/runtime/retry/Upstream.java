package weir.connectors.runtime.retry;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.text.Causes;

/** Whether one outside service answers. It logs an outage once, and says how long to stay away. Thread-safe. */
public final class Upstream {
    private static final Logger log = LoggerFactory.getLogger(Upstream.class);

    private final HealthPart part;
    private final Backoff backoff;

    private Instant since = Instant.EPOCH;
    private int failuresInRow;
    private long failures;

    /** One that shows nowhere but in the log. The service's own come from {@code Monitoring}. */
    public Upstream(String name, Backoff backoff, InstantSource clock) {
        this(new HealthPart(HealthPart.Kind.SERVICE, name, clock), backoff);
    }

    public Upstream(HealthPart part, Backoff backoff) {
        this.part = part;
        this.backoff = backoff;
    }

    public String name() {
        return part.name();
    }

    /** Returns the pause before the next try. */
    public synchronized Duration failed(String reason) {
        if (part.degrade(reason)) {
            since = part.trouble().orElseThrow().since();
            log.warn("{} is failing, and its work waits: {}", name(), reason);
        }
        failures++;
        return backoff.jittered(++failuresInRow);
    }

    public synchronized void answered() {
        if (part.recover()) {
            log.info("{} answers again", name());
        }
        failuresInRow = 0;
    }

    /** Another instance has taken the work over, so no call from here would ever show the outage to be over. */
    public synchronized void handedOver() {
        part.recover();
        failuresInRow = 0;
    }

    /** Repeats the call for as long as it fails by an outage, for a caller that can do nothing else meanwhile. */
    public <T, E extends Exception> T waitOut(Retry.Call<T, E> call, Predicate<Exception> isOutage) throws E {
        T answer = Retry.call(call, (failure, count) -> isOutage.test(failure) ? failed(Causes.of(failure)) : null);
        answered();
        return answer;
    }

    /** The same where an IOException is an outage. */
    public <T> T waitOut(Retry.Call<T, IOException> call) {
        try {
            return waitOut(call, IOException.class::isInstance);
        } catch (IOException waitedOut) {
            throw new AssertionError(waitedOut);
        }
    }

    /** Probes the service until interrupted, where no other call would show an outage. An IOException is an outage. */
    public void watch(Duration interval, Retry.Call<?, IOException> probe) throws InterruptedException {
        for (Duration pause = interval; ; ) {
            Thread.sleep(pause.toMillis());
            try {
                probe.call();
                answered();
                pause = interval;
            } catch (IOException e) {
                pause = failed(Causes.of(e));
            }
        }
    }

    /** Why the last call failed, with secrets masked; empty while the service answers. */
    public Optional<String> trouble() {
        return part.trouble().map(HealthPart.Trouble::cause);
    }

    public boolean isUp() {
        return trouble().isEmpty();
    }

    /** A line for the status: the counts that are above zero, and any trouble. */
    public String describe(Map<String, Long> counts) {
        var parts = new ArrayList<String>();
        Maps.filterValues(counts, count -> count > 0).forEach((what, count) -> parts.add(count + " " + what));
        trouble().ifPresent(reason -> parts.add("failing: " + reason));
        return parts.isEmpty() ? "nothing yet" : String.join(", ", parts);
    }

    /** When the present or the last outage began. */
    public synchronized Instant since() {
        return since;
    }

    /** Calls that have failed since the start. */
    public synchronized long failures() {
        return failures;
    }
}
