package weir.deploy.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.text.Json;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** Starts a replay and follows it to its end. */
@Command(
        name = "replay",
        description =
                "Rebuild jobs, steps, usage and the index from the events, or feed one sink again. No mail is repeated and nothing is fetched again.")
public final class ReplayCommand implements Callable<Integer> {
    private static final String PATH = "/api/v1/replay";
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);
    private static final Duration BETWEEN_LINES = Duration.ofSeconds(2);
    private static final Duration STALLED = Duration.ofMinutes(10);

    @Mixin
    private ServiceClient client;

    @Option(
            names = "--sink",
            paramLabel = "SINK",
            description = "influx or connect: leave the ledger alone, and have this sink write its records again.")
    private @Nullable String sink;

    @Option(
            names = "--since",
            paramLabel = "TIME",
            description = "With --sink, only what Weir has heard since, such as 2026-03-01 or now-2days.")
    private @Nullable String since;

    @Option(names = "--dry-run", description = "Say what would be read again, and change nothing.")
    private boolean dryRun;

    public ReplayCommand(Terminal terminal) {
        client = new ServiceClient(terminal);
    }

    @Override
    public Integer call() throws InterruptedException {
        RequestTarget start = RequestTarget.of(PATH)
                .with("sink", sink)
                .with("since", since)
                .with("dry_run", dryRun)
                .with("tz", client.terminal().variable("TZ").orElse(null));
        long records =
                Json.read(client.text(client.post(start))).path("records").asLong();
        String what = String.format(
                Locale.ROOT, "%,d %s", records, sink == null ? "events into the ledger" : "records into " + sink);
        if (!dryRun) {
            client.terminal()
                    .err()
                    .println("replaying " + what + "; this goes on in the service even if you stop the command");
            follow(records);
        }
        client.terminal().out().println((dryRun ? "would replay " : "replayed ") + what);
        return 0;
    }

    private void follow(long records) throws InterruptedException {
        long lastLeft = -1;
        long lastChange = System.nanoTime();
        long lastLine = lastChange;
        while (true) {
            JsonNode progress =
                    Json.read(client.text(client.adminGet(RequestTarget.of(PATH).with("sink", sink))));
            if (progress.path("done").asBoolean()) {
                return;
            }
            long left = progress.path("left").asLong();
            long now = System.nanoTime();
            if (left != lastLeft && now - lastLine > BETWEEN_LINES.toNanos()) {
                long percent = 100 * Math.max(0, records - left) / Math.max(1, records);
                client.terminal()
                        .err()
                        .println(
                                left == 0
                                        ? "100%, publishing the runs"
                                        : String.format(Locale.ROOT, "%3d%%, %,d to go", percent, left));
                lastLine = now;
                lastLeft = left;
                lastChange = now;
            }
            if (left > 0 && now - lastChange > STALLED.toNanos()) {
                throw new Failure(
                        "the replay has not moved for ten minutes; 'weir status' shows what it waits for. It goes on by itself once that is fixed");
            }
            Thread.sleep(POLL_INTERVAL.toMillis());
        }
    }
}
