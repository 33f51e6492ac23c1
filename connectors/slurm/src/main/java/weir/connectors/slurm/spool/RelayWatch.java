package weir.connectors.slurm.spool;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.RelayCounter;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.status.SlowFigure;

/** Shows what the relays report through the spool: in the metrics, the status and the doctor's findings. */
public record RelayWatch(Path spool, Clock clock) {
    public void showIn(Monitoring monitoring) {
        var listing = new SlowFigure<>(() -> Optional.of(reports()));
        Supplier<List<RelayReport>> reports = () -> listing.get().orElse(List.of());
        monitoring.status("relay", () -> status(reports.get()));
        monitoring.gauges(
                "weir_relay_up",
                "Whether the relay has reported in the last 30 seconds",
                values -> reports.get()
                        .forEach(report -> values.add(report.isUp(clock.instant()) ? 1 : 0, report.name())),
                "relay");
        for (var tally : RelayCounter.values()) {
            monitoring.counters(
                    tally.metric(),
                    tally.help(),
                    values -> reports.get()
                            .forEach(report -> values.add((double) Math.max(0, report.count(tally)), report.name())),
                    "relay");
        }
    }

    /** Null where no relay has ever run. */
    private @Nullable String status(List<RelayReport> reports) {
        return reports.isEmpty() ? null : reports.stream().map(this::describe).collect(Collectors.joining(" | "));
    }

    public void examine(Findings findings) {
        for (var report : reports()) {
            if (!report.isUp(clock.instant())) {
                findings.warning(
                        "relay",
                        describe(report),
                        "Start it: while Slurm points at it, accounting waits. If it is retired, delete "
                                + RelayReport.file(spool, report.name()));
            } else if (report.count(RelayCounter.UNSPOOLED) + report.count(RelayCounter.UNREAD) > 0) {
                findings.warning(
                        "relay", describe(report), "Its log names the cause. The accounting poll fills the gap.");
            } else {
                findings.ok("relay", describe(report));
            }
        }
    }

    private String describe(RelayReport report) {
        var now = clock.instant();
        String state = report.dedupe() ? "deduplicating" : "observing";
        if (!report.isUp(now)) {
            state = (report.stopped() ? "stopped" : "silent") + " for "
                    + Duration.between(report.written(), now).toSeconds() + "s";
        }
        return String.format(
                "%s %s; %d forwarded, %d answered, %d spooled, %d unspooled, %d unread",
                report.name(),
                state,
                report.count(RelayCounter.FORWARDED),
                report.count(RelayCounter.ANSWERED),
                report.count(RelayCounter.SPOOLED),
                report.count(RelayCounter.UNSPOOLED),
                report.count(RelayCounter.UNREAD));
    }

    List<RelayReport> reports() {
        try {
            return RelayReport.readAll(spool);
        } catch (IOException reportedByTheAgent) {
            return List.of();
        }
    }
}
