package weir.deploy.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir backfill}: loads history from Slurm's accounting. */
@Command(description = "Load history from Slurm's accounting, throttled. If it is stopped, run it again to go on.")
public final class BackfillCommand implements Callable<Integer> {
    private static final int BAR_WIDTH = 24;
    private static final String AGAIN = "Run the same command again to go on from there";

    @Mixin
    private ServiceClient client;

    @Option(
            names = {"-S", "--since"},
            required = true,
            paramLabel = "TIME",
            description = "Load the runs that were unfinished at this time or came later: 2026-01-01, now-30days.")
    private String since = "";

    @Option(
            names = {"-M", "--cluster", "--clusters"},
            paramLabel = "NAMES",
            description = "Default: those that the service polls.")
    private @Nullable String clusters;

    @Option(names = "--restart", description = "Begin again, even if an earlier backfill was stopped half way.")
    private boolean restart;

    private final boolean onTerminal = System.console() != null;
    private boolean barShown;
    private String lastTenth = "";

    @Override
    public Integer call() {
        var target = RequestTarget.of("/api/v1/backfill")
                .with("since", since)
                .with("cluster", clusters)
                .with("restart", restart)
                .with("tz", client.terminal().zone());
        try (var lines = new BufferedReader(new InputStreamReader(client.post(target), UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (show(Json.read(line))) {
                    return 0;
                }
            }
            throw new IOException("the answer ended early");
        } catch (IOException e) {
            endBar();
            throw new Failure("the service stopped during the backfill. " + AGAIN, e);
        }
    }

    /** Returns whether that was the end. */
    private boolean show(JsonNode news) {
        String reason = PlainText.line(news.path("reason").asText());
        String type = news.path("type").asText();
        if (type.equals("progress")) {
            drawBar(news);
            return false;
        }
        endBar();
        var err = client.terminal().err();
        switch (type) {
            case "resuming" -> err.println("Going on from " + reached(news) + ", where an earlier backfill stopped");
            case "retrying" -> err.println("Trying again in " + news.path("seconds") + " s: " + reason);
            case "waiting" -> err.println("Waiting until queries show it");
            case "refused" -> throw Failure.usage(reason);
            case "failed" -> throw new Failure(reason + ". What was loaded is kept. " + AGAIN);
            case "finished" -> client.terminal().out().println("Loaded " + counts(news));
            default -> {}
        }
        return type.equals("finished");
    }

    /** A terminal has its line redrawn. A log file gets a line for each tenth. */
    private void drawBar(JsonNode news) {
        double share = news.path("share").asDouble();
        String cluster = PlainText.line(news.path("cluster").asText());
        int filled = (int) (share * BAR_WIDTH);
        String line = String.format(
                Locale.ROOT,
                "%s[%s%s] %3d%%  %s, up to %s",
                cluster.isEmpty() ? "" : cluster + " ",
                "#".repeat(filled),
                ".".repeat(BAR_WIDTH - filled),
                (int) (share * 100),
                counts(news),
                reached(news));
        String tenth = cluster + " " + (int) (share * 10);
        if (onTerminal) {
            client.terminal().err().print("\r" + line + "\033[K");
            barShown = true;
        } else if (!tenth.equals(lastTenth)) {
            client.terminal().err().println(line);
        }
        lastTenth = tenth;
    }

    private void endBar() {
        if (barShown) {
            client.terminal().err().println();
            barShown = false;
        }
    }

    private static String counts(JsonNode news) {
        return Words.count(news.path("runs").asLong(), "run") + " and "
                + Words.count(news.path("steps").asLong(), "step");
    }

    private static Instant reached(JsonNode news) {
        return Instant.ofEpochSecond(news.path("reached").asLong());
    }
}
