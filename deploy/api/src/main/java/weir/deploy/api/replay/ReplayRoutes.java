package weir.deploy.api.replay;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.IndexCatchUp;
import weir.streams.topology.replay.LedgerReplay;
import weir.streams.topology.replay.ReplayProgress;

/** The routes behind {@code weir replay}. A replay lives in Kafka, so it goes on whatever becomes of the caller. */
public record ReplayRoutes(LedgerReplay ledger, IndexCatchUp visibility, KafkaLog log, Clock clock) {
    private static final String PATH = "/api/v1/replay";

    public void addTo(Routes routes) {

        routes.describe(ReplayRoutes.class);
        routes.adminPost(PATH, request -> {
            // A misspelt dry_run or sink would start a replay of the whole ledger.
            var given = new Parameters(request.queryParamMap(), Set.of("sink", "since", "tz", "dry_run"));
            boolean dryRun = given.get("dry_run", false, text -> !text.equals("false"));
            String sink = given.text("sink");
            if (sink != null) {
                request.json(Map.of("records", new SinkReplay(log, sink).rewind(since(request), dryRun)));
                return;
            }
            if (given.text("since") != null) {
                throw ApiException.badRequest(
                        "--since needs --sink; the ledger is always rebuilt from its first event");
            }
            long events = ledger.events();
            if (!dryRun) {
                ledger.start();
            }
            request.json(Map.of("records", events));
        });
        routes.adminGet(PATH, request -> {
            String sink = request.queryParam("sink");
            ReplayProgress progress = sink == null ? ledger.progress() : new SinkReplay(log, sink).progress();
            if (sink == null && progress.done()) {
                visibility.await();
            }
            request.json(progress);
        });
    }

    private Instant since(Context request) {
        String since = request.queryParam("since");
        return Instant.ofEpochSecond(since == null ? 0 : Parameters.time(request, since, clock));
    }
}
