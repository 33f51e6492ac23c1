package weir.connectors.runtime.retry;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Secrets;

/** Whether one outside service answers. It logs an outage once, and says how long to stay away. Thread-safe. */
public final class Upstream {
    private static final Logger log = LoggerFactory.getLogger(Upstream.class);

    private final String name;
    private final Backoff backoff;
    private final InstantSource clock;
    private @Nullable String trouble;
    private Instant since = Instant.EPOCH;
    private int failuresInRow;
    private long failures;

    public Upstream(String name, Backoff backoff, InstantSource clock) {
        this.name = name;
        this.backoff = backoff;
        this.clock = clock;
    }

    public String name() {
        return name;
    }

    /** Returns the pause before the next try. */
    public synchronized Duration failed(String reason) {
        if (trouble == null) {
            since = clock.instant().truncatedTo(ChronoUnit.SECONDS);
            log.warn("{} is failing, and its work waits: {}", name, reason);
        }
        trouble = Secrets.mask(reason);
        failures++;
        return backoff.jittered(++failuresInRow);
    }

    public synchronized void answered() {
        if (trouble != null) {
            log.info("{} answers again", name);
        }
        trouble = null;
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

    /** Why the last call failed, with secrets masked; empty while the service answers. */
    public synchronized Optional<String> trouble() {
        return Optional.ofNullable(trouble);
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
