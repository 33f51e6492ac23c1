package weir.deploy.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir status}. */
@Command(name = "status", description = "Show what is degraded, lag, queues, throttles and the latest rejected input.")
public final class StatusCommand implements Callable<Integer> {
    @Mixin
    private ServiceClient client;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(
            names = "--check",
            description =
                    "For monitors: print only what is wrong, and exit 1 unless Weir is ready and nothing is degraded.")
    private boolean check;

    @Override
    public Integer call() {
        client.readTimeout(Duration.ofSeconds(30));
        InputStream answer =
                client.get(RequestTarget.of("/api/v1/status").with("format", json || check ? null : "text"));
        if (!check) {
            client.print(answer);
            return 0;
        }
        String text = client.text(answer);
        List<String> faults = faults(Json.read(text));
        String verdict = faults.isEmpty() ? "ready" : PlainText.line(String.join("; ", faults));
        client.terminal().out().println(json ? text.strip() : verdict);
        return faults.isEmpty() ? 0 : 1;
    }

    private static List<String> faults(JsonNode status) {
        var faults = new ArrayList<String>();
        status.path("waiting_for").forEach(part -> faults.add("waiting for " + part.asText()));
        for (JsonNode part : status.path("health")) {
            if (!part.path("up").asBoolean()) {
                faults.add(part.path("title").asText() + " is degraded: "
                        + part.path("cause").asText());
            }
        }
        return faults;
    }
}
