package weir.connectors.slurm.spool;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.status.SlowFigure;

/** Shows the spool and its agent in the status and the metrics. */
public record SpoolWatch(Spool spool, SpoolAgent agent, Clock clock) {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(5);
    // Listing a spool that has filled up in an outage takes seconds.
    private static final Duration BETWEEN_LISTINGS = Duration.ofSeconds(10);

    public void showIn(Monitoring monitoring) {
        var waiting = new SlowFigure<>(() -> Backlog.of(spool, clock));
        Supplier<Optional<Backlog>> recent = Suppliers.memoizeWithExpiration(waiting::get, BETWEEN_LISTINGS);
        monitoring
                .health()
                .watch(
                        HealthPart.Kind.SPOOL,
                        "spool",
                        BETWEEN_LISTINGS.multipliedBy(2),
                        () -> agent.trouble().or(() -> trouble(recent.get())));
        monitoring.status("spool", () -> describe(waiting.get()));
        monitoring.status("spool trouble", () -> agent.trouble().orElse(null));
        monitoring.status("spool last rejected", () -> agent.lastRejection().orElse(null));
        monitoring.gauges(
                "weir_spool_waiting_files",
                "Files in the spool",
                values -> waiting.get().ifPresent(backlog -> values.add(backlog.files())));
        monitoring.gauges(
                "weir_spool_oldest_age_seconds",
                "How long the oldest file in the spool has waited",
                values -> waiting.get().ifPresent(backlog -> values.add((double) backlog.seconds())));
    }

    private Optional<String> trouble(Optional<Backlog> backlog) {
        return backlog.isEmpty()
                ? Optional.of(spool.dir() + " cannot be listed")
                : backlog.filter(found -> found.seconds() > LONGEST_WAIT.toSeconds())
                        .map(found -> found.words() + " in " + spool.dir());
    }

    private String describe(Optional<Backlog> backlog) {
        String waiting = backlog.map(Backlog::words).orElse("cannot be listed");
        return waiting + " in " + spool.dir() + "; " + agent.produced() + " produced and " + agent.rejected()
                + " rejected since the start";
    }

    private record Backlog(int files, long seconds) {
        /** Empty where the spool cannot be listed, which must not pass for an empty spool. */
        static Optional<Backlog> of(Spool spool, Clock clock) {
            try {
                List<Spool.Entry> files = spool.list();
                long seconds = files.isEmpty()
                        ? 0
                        : Duration.between(files.get(0).modified(), clock.instant())
                                .toSeconds();
                return Optional.of(new Backlog(files.size(), Math.max(seconds, 0)));
            } catch (IOException e) {
                return Optional.empty();
            }
        }

        String words() {
            return files + " waiting" + (seconds == 0 ? "" : " (the oldest for " + seconds + "s)");
        }
    }
}
