package weir.connectors.sinks.influx;

import java.io.IOException;
import weir.connectors.runtime.status.Findings;

/** Checks that InfluxDB would take a write. */
public final class InfluxDoctor {
    private InfluxDoctor() {}

    public static void examine(InfluxSettings settings, Findings findings) throws InterruptedException {

        try {
            new InfluxClient(settings.target(), settings.timeout()).checkAccess();
            findings.ok("influx", "InfluxDB takes writes");
        } catch (IOException e) {
            findings.fault(
                    "influx",
                    String.valueOf(e.getMessage()),
                    "Check influx.url and its scheme, the database or the bucket and org, and that the user or token may write to it.");
        }
    }
}
