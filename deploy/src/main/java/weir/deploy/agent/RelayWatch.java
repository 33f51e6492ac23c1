package weir.deploy.agent;

import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.deploy.relay.RelayReport;
import weir.deploy.relay.Tally;
import weir.deploy.service.Findings;

/** Shows what the relays report through the spool: in the metrics, the status and the doctor's findings. */
record RelayWatch(Path spool, Clock clock) {
    void register(PrometheusRegistry metrics) {
        GaugeWithCallback.builder()
                .name("weir_relay_up")
                .help("Whether the relay has reported in the last 30 seconds")
                .labelNames("relay")
                .callback(gauge ->
                        reports().forEach(report -> gauge.call(report.isUp(clock.instant()) ? 1 : 0, report.name())))
                .register(metrics);
        for (var tally : Tally.values()) {
            CounterWithCallback.builder()
                    .name(tally.metric())
                    .help(tally.help())
                    .labelNames("relay")
                    .callback(counter -> reports()
                            .forEach(report -> counter.call((double) Math.max(0, report.count(tally)), report.name())))
                    .register(metrics);
        }
    }

    /** Null where no relay has ever run. */
    @Nullable
    String status() {
        var reports = reports();
        return reports.isEmpty() ? null : reports.stream().map(this::describe).collect(Collectors.joining(" | "));
    }

    void examine(Findings findings) {
        for (var report : reports()) {
            if (!report.isUp(clock.instant())) {
                findings.warning(
                        "relay",
                        describe(report),
                        "Start it: while Slurm points at it, accounting waits. If it is retired, delete "
                                + RelayReport.file(spool, report.name()));
            } else if (report.count(Tally.UNSPOOLED) + report.count(Tally.UNREAD) > 0) {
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
                report.count(Tally.FORWARDED),
                report.count(Tally.ANSWERED),
                report.count(Tally.SPOOLED),
                report.count(Tally.UNSPOOLED),
                report.count(Tally.UNREAD));
    }

    private List<RelayReport> reports() {
        try {
            return RelayReport.readAll(spool);
        } catch (IOException reportedByTheAgent) {
            return List.of();
        }
    }
}
