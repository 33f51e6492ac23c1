package weir.connectors.slurm.spool;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.status.Monitoring;

/** Shows the spool and its agent in the status and the metrics. */
public record SpoolWatch(Spool spool, SpoolAgent agent, Clock clock) {
    public void showIn(Monitoring monitoring) {
        monitoring.status("spool", this::describe);
        monitoring.status("spool trouble", () -> agent.trouble().orElse(null));
        monitoring.status("spool last rejected", () -> agent.lastRejection().orElse(null));
        monitoring.gauges(
                "weir_spool_waiting_files",
                "Files in the spool",
                values -> Backlog.of(spool, clock).ifPresent(backlog -> values.add(backlog.files())));
        monitoring.gauges(
                "weir_spool_oldest_age_seconds",
                "How long the oldest file in the spool has waited",
                values -> Backlog.of(spool, clock).ifPresent(backlog -> values.add((double) backlog.seconds())));
    }

    private String describe() {
        String waiting = Backlog.of(spool, clock).map(Backlog::words).orElse("cannot be listed");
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
