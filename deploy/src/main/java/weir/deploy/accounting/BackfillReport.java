package weir.deploy.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import weir.deploy.http.Json;

/** The answer to a backfill: a line of JSON for each thing that happens. Writing fails once the caller has left. */
final class BackfillReport {
    private final Context request;

    BackfillReport(Context request) {
        this.request = request.contentType("application/x-ndjson");
    }

    void resuming(String cluster, long reached) throws IOException {
        send(Map.of("type", "resuming", "cluster", cluster, "reached", reached));
    }

    void progress(String cluster, double share, long reached, long runs, long steps) throws IOException {
        send(Map.of(
                "type",
                "progress",
                "cluster",
                cluster,
                "share",
                share,
                "reached",
                reached,
                "runs",
                runs,
                "steps",
                steps));
    }

    void retrying(String reason, Duration delay) throws IOException {
        send(Map.of("type", "retrying", "reason", reason, "seconds", delay.toSeconds()));
    }

    void waiting() throws IOException {
        send(Map.of("type", "waiting"));
    }

    void finished(long runs, long steps) throws IOException {
        send(Map.of("type", "finished", "runs", runs, "steps", steps));
    }

    void failed(String reason, boolean refused) throws IOException {
        send(Map.of("type", refused ? "refused" : "failed", "reason", reason));
    }

    private void send(Map<String, Object> line) throws IOException {
        var out = request.res().getOutputStream();
        out.write((Json.write(line) + "\n").getBytes(UTF_8));
        out.flush();
    }
}
