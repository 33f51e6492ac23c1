package weir.connectors.runtime.health;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.health.HealthPart.Kind;
import weir.connectors.runtime.health.HealthPart.Trouble;

/**
 * Every part of this process that can be degraded. The status, the metrics, the page and so the alerts all read it, and
 * reading it asks nobody anything. Thread-safe.
 */
public final class Health {
    private static final Logger log = LoggerFactory.getLogger(Health.class);
    private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);
    /** What lasts this long is not going to pass by itself, and is logged as an error. */
    private static final Duration LASTING = Duration.ofMinutes(5);

    /** A part at one moment. The trouble is null while it is up. */
    public record Reading(
            Kind kind, String name, String title, @Nullable Trouble trouble) {
        public boolean isUp() {
            return trouble == null;
        }
    }

    private record Key(Kind kind, String name) {}

    private final InstantSource clock;
    private final Map<Key, HealthPart> parts =
            new ConcurrentSkipListMap<>(Comparator.comparing(Key::kind).thenComparing(Key::name));
    private final List<Runnable> checks = new CopyOnWriteArrayList<>();
    private final Map<String, Instant> loggedAsLasting = new ConcurrentHashMap<>();

    public Health(InstantSource clock) {
        this.clock = clock;
    }

    /** The part of this name, for its owner to report to. A new one is up. */
    public HealthPart part(Kind kind, String name) {
        return parts.computeIfAbsent(new Key(kind, name), key -> new HealthPart(kind, name, clock));
    }

    /** For a part that the site no longer has. */
    public void remove(Kind kind, String name) {
        parts.remove(new Key(kind, name));
    }

    /**
     * Adds a part that is checked every second.
     *
     * @param grace how long a cause must have lasted to count
     * @param cause empty while all is well; it must return within seconds
     */
    public void watch(Kind kind, String name, Duration grace, Supplier<Optional<String>> cause) {
        HealthPart part = part(kind, name);
        var lastWell = new AtomicReference<>(clock.instant());
        checks.add(() -> {
            Optional<String> found = cause.get();
            Instant now = clock.instant();
            if (found.isEmpty()) {
                lastWell.set(now);
            }
            part.report(
                    found.filter(any -> Duration.between(lastWell.get(), now).compareTo(grace) >= 0));
        });
    }

    public List<Reading> readings() {
        return parts.values().stream()
                .map(part -> new Reading(
                        part.kind(), part.name(), part.title(), part.trouble().orElse(null)))
                .toList();
    }

    public List<Reading> degraded() {
        return readings().stream().filter(reading -> !reading.isUp()).toList();
    }

    /** Runs until interrupted. */
    public void run() throws InterruptedException {
        while (true) {
            Thread.sleep(BETWEEN_CHECKS.toMillis());
            check();
        }
    }

    public void check() {
        checks.forEach(Runnable::run);
        for (HealthPart part : parts.values()) {
            part.trouble()
                    .filter(trouble -> !clock.instant().isBefore(trouble.since().plus(LASTING)))
                    .ifPresent(trouble -> logOnce(part.title(), trouble));
        }
    }

    private void logOnce(String title, Trouble trouble) {
        if (!trouble.since().equals(loggedAsLasting.put(title, trouble.since()))) {
            log.error("{} has been degraded for {} minutes: {}", title, LASTING.toMinutes(), trouble.cause());
        }
    }
}
