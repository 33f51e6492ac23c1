package weir.connectors.slurm.spool;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import weir.connectors.relay.RelayCounter;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;

/** Turns the relays' reports into a part of the health for each. */
public final class RelayHealth {
    private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);
    /** A report holds only counts, so a fault is taken to last this long after its count rose. */
    private static final Duration FAULT_LASTS = Duration.ofMinutes(1);

    private static final Map<RelayCounter, String> FAULTS = ImmutableMap.of(
            RelayCounter.UPSTREAM_FAILURES, "it cannot reach slurmdbd, so Slurm's accounting waits",
            RelayCounter.UNSPOOLED, "messages are not reaching the spool; the relay's log names the cause");

    private record Fault(String cause, Instant until) {}

    private final Path spool;
    private final Health health;
    private final InstantSource clock;
    private final Map<String, Fault> faults = new HashMap<>();
    private Map<String, RelayReport> previous = Map.of();

    public RelayHealth(Path spool, Health health, InstantSource clock) {
        this.spool = spool;
        this.health = health;
        this.clock = clock;
    }

    /** Runs until interrupted. */
    public void run() throws InterruptedException {
        while (true) {
            check();
            Thread.sleep(BETWEEN_CHECKS.toMillis());
        }
    }

    void check() {
        Map<String, RelayReport> reports;
        try {
            reports = Maps.uniqueIndex(RelayReport.readAll(spool), RelayReport::name);
        } catch (IOException shownAsTheSpoolsTrouble) {
            return;
        }
        Sets.difference(previous.keySet(), reports.keySet())
                .forEach(retired -> health.remove(HealthPart.Kind.RELAY, retired));
        reports.forEach((name, report) ->
                health.part(HealthPart.Kind.RELAY, name).report(trouble(report, previous.getOrDefault(name, report))));
        previous = reports;
    }

    private Optional<String> trouble(RelayReport report, RelayReport before) {
        Instant now = clock.instant();
        if (!report.isUp(now)) {
            return Optional.of((report.stopped() ? "it has stopped" : "it is silent")
                    + ", and Slurm's accounting waits for it. Start it or, if it is retired, delete "
                    + RelayReport.file(spool, report.name()));
        }
        FAULTS.forEach((counter, cause) -> {
            // A relay that has started again counts from zero, so a count that fell may be news too.
            if (report.count(counter) > 0 && report.count(counter) != before.count(counter)) {
                faults.put(report.name(), new Fault(cause, now.plus(FAULT_LASTS)));
            }
        });
        return Optional.ofNullable(faults.get(report.name()))
                .filter(fault -> now.isBefore(fault.until()))
                .map(Fault::cause);
    }
}
