package weir.deploy.api.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import weir.connectors.runtime.text.Json;
import weir.connectors.slurm.accounting.worker.Backfill;

/** The answer to a backfill: a line of JSON for each thing that happens. Writing fails once the caller has left. */
final class BackfillReport implements Backfill.Listener {
    private final Context request;

    BackfillReport(Context request) {
        this.request = request.contentType("application/x-ndjson");
    }

    @Override
    public void resuming(String cluster, long reached) {
        send(Map.of("type", "resuming", "cluster", cluster, "reached", reached));
    }

    @Override
    public void progress(String cluster, double share, long reached, long runs, long steps) {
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

    @Override
    public void retrying(String reason, Duration delay) {
        send(Map.of("type", "retrying", "reason", reason, "seconds", delay.toSeconds()));
    }

    void waiting() {
        send(Map.of("type", "waiting"));
    }

    void finished(long runs, long steps) {
        send(Map.of("type", "finished", "runs", runs, "steps", steps));
    }

    void failed(String reason, boolean refused) {
        send(Map.of("type", refused ? "refused" : "failed", "reason", reason));
    }

    private void send(Map<String, Object> line) {
        try {
            var out = request.res().getOutputStream();
            out.write((Json.write(line) + "\n").getBytes(UTF_8));
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
