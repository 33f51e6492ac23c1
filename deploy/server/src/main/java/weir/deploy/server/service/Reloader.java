package weir.deploy.server.service;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Secrets;

/** Holds the configuration in force, and replaces it as a whole or not at all. Thread-safe. */
final class Reloader {
    private static final Logger log = LoggerFactory.getLogger(Reloader.class);

    /** What one part of the service does in a reload. */
    interface Step {
        /** Does all that can fail and changes nothing. What it returns makes the change. */
        Runnable prepare(Configuration next);
    }

    private final List<Step> steps = new CopyOnWriteArrayList<>();
    private final HealthPart health;
    private final Clock clock;
    private volatile Configuration current;
    private volatile @Nullable String lastReload;

    Reloader(Configuration first, Monitoring monitoring, Clock clock) {
        this.current = first;
        this.clock = clock;
        health = monitoring.health().part(HealthPart.Kind.CONFIGURATION, "configuration");
        monitoring.status("configuration", () -> lastReload);
    }

    Configuration current() {
        return current;
    }

    void add(Step step) {
        steps.add(step);
    }

    /** For a change that cannot fail. */
    void onChange(Consumer<Configuration> change) {
        add(next -> () -> change.accept(next));
    }

    /** A value that is made now, and anew by each reload. */
    <T> Supplier<T> follow(Function<Configuration, T> make) {
        var value = new AtomicReference<>(make.apply(current));
        add(next -> {
            T made = make.apply(next);
            return () -> value.set(made);
        });
        return () -> requireNonNull(value.get());
    }

    synchronized void reload(Supplier<Configuration> read) {
        Configuration wanted;
        Configuration next;
        List<Runnable> changes;
        try {
            wanted = read.get();
            wanted.secrets().forEach(Secrets::hide);
            next = Configuration.of(current.source().with(wanted.source(), ReloadableKeys.between(current, wanted)));
            changes = prepare(next);
        } catch (RuntimeException e) {
            String cause = "the new one is refused, and the old one stays: "
                    + requireNonNullElse(e.getMessage(), e.toString())
                            .replaceAll(":\n +", ": ")
                            .replaceAll("\n +", "; ");
            health.degrade(cause);
            log.error("Cannot reload the configuration: {}", cause);
            return;
        }
        changes.forEach(Runnable::run);
        current = next;
        health.recover();
        report(next.source().changedIn(wanted.source()));
    }

    private List<Runnable> prepare(Configuration next) {
        return steps.stream().map(step -> step.prepare(next)).toList();
    }

    private void report(Set<String> unapplied) {
        String rest = unapplied.isEmpty() ? "" : "; a restart is needed for " + String.join(", ", unapplied);
        lastReload = "reloaded at " + clock.instant().truncatedTo(ChronoUnit.SECONDS) + rest;
        if (unapplied.isEmpty()) {
            log.info("Reloaded the configuration");
        } else {
            log.warn("Reloaded the configuration{}", rest);
        }
    }
}
