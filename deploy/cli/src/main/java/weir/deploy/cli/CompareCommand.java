package weir.deploy.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintStream;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir stats compare}: whether Weir would have stored what jobstats did. */
@Command(
        name = "compare",
        description = {
            "Work out the summaries of runs that have a stored one, and show where they differ. Nothing is changed.",
            "Exits 1 if any differ, or if there is nothing to compare."
        })
public final class CompareCommand implements Callable<Integer> {
    private static final int MOST_LINES_A_RUN = 6;

    @Mixin
    private ServiceClient client;

    @Option(
            names = {"-j", "--jobs"},
            paramLabel = "IDS",
            description = "Only these jobs.")
    private @Nullable String jobs;

    @Option(
            names = {"-M", "--clusters"},
            paramLabel = "NAMES",
            description = "Only these clusters.")
    private @Nullable String clusters;

    @Option(
            names = {"-S", "--starttime"},
            paramLabel = "TIME",
            description = "Default: 24 hours ago, or any time with -j.")
    private @Nullable String start;

    @Option(
            names = {"-E", "--endtime"},
            paramLabel = "TIME",
            description = "Default: now.")
    private @Nullable String end;

    @Option(names = "--limit", paramLabel = "N", description = "The most runs to compare. Default: 1000.")
    private @Nullable String limit;

    @Option(names = "--json", description = "Print JSON, with both strings of each run that differs.")
    private boolean json;

    @Override
    public Integer call() {
        String answer = client.text(client.adminGet(RequestTarget.of("/api/v1/stats/comparison")
                .with("jobs", jobs)
                .with("clusters", clusters)
                .with("start", start)
                .with("end", end)
                .with("limit", limit)
                .with("tz", client.terminal().zone())));
        JsonNode result = Json.read(answer);
        if (json) {
            client.terminal().out().println(answer);
        } else {
            print(result, client.terminal().out());
        }
        return result.path("compared").asLong() > 0 && result.path("differing").isEmpty() ? 0 : 1;
    }

    private static void print(JsonNode result, PrintStream out) {
        for (JsonNode run : result.path("differing")) {
            out.println(PlainText.line("Job " + run.path("display_id").asText() + " ("
                    + run.path("run_key").asText() + ")"));
            JsonNode lines = run.path("differences");
            for (int at = 0; at < Math.min(lines.size(), MOST_LINES_A_RUN); at++) {
                out.println("  " + PlainText.line(lines.path(at).asText()));
            }
            if (lines.size() > MOST_LINES_A_RUN) {
                out.println("  and " + (lines.size() - MOST_LINES_A_RUN) + " more");
            }
        }
        out.println("Compared " + Words.count(result.path("compared").asLong(), "run") + ": " + result.path("same")
                + " the same, " + result.path("differing").size() + " different.");
        if (result.path("limit_reached").asBoolean()) {
            out.println("There are more; raise --limit to compare them too.");
        }
        if (result.path("without_stored_summary").asLong() > 0) {
            out.println("Weir knows no stored summary of "
                    + Words.count(result.path("without_stored_summary").asLong(), "run")
                    + ". If jobstats wrote them after Weir looked, run weir backfill first.");
        } else if (result.path("compared").asLong() == 0) {
            out.println("No run ended in this period; choose another with -S.");
        }
        if (!result.path("differing").isEmpty()) {
            out.println("If only used memory and GPU figures differ, set prometheus.step to the server's"
                    + " evaluation_interval.");
        }
    }
}
