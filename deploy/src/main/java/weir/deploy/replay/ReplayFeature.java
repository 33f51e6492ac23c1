package weir.deploy.replay;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import weir.deploy.config.Setting;
import weir.deploy.http.ApiException;
import weir.deploy.processor.Ledger;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.schemas.slurm.TimeSpelling;

/** The routes behind {@code weir replay}. A replay lives in Kafka, so it goes on whatever becomes of the caller. */
public final class ReplayFeature implements Feature {
    private static final String PATH = "/api/v1/replay";

    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    @Override
    public void start(Service service) {
        var ledger = new LedgerReplay(service, service.find(Ledger.class).orElseThrow());
        if (service.has(Role.PROCESSOR)) {
            service.worker("replay", ledger::finishEach);
        }
        service.http().describe(ReplayFeature.class, "openapi.yaml");
        service.http().adminPost(PATH, request -> {
            boolean dryRun = request.queryParam("dry_run") != null && !"false".equals(request.queryParam("dry_run"));
            String sink = request.queryParam("sink");
            if (sink != null) {
                request.json(Map.of(
                        "records",
                        new SinkReplay(service.kafka().log(), sink).rewind(since(request, service.clock()), dryRun)));
                return;
            }
            if (request.queryParam("since") != null) {
                throw ApiException.badRequest(
                        "--since needs --sink; the ledger is always rebuilt from its first event");
            }
            long events = ledger.events();
            if (!dryRun) {
                ledger.start();
            }
            request.json(Map.of("records", events));
        });
        service.http().adminGet(PATH, request -> {
            String sink = request.queryParam("sink");
            request.json(
                    sink == null
                            ? ledger.progress()
                            : new SinkReplay(service.kafka().log(), sink).progress());
        });
    }

    private static Instant since(Context request, Clock clock) {
        String since = request.queryParam("since");
        String zone = request.queryParam("tz");
        try {
            return since == null
                    ? Instant.EPOCH
                    : Instant.ofEpochSecond(TimeSpelling.parse(
                            since,
                            clock.instant().getEpochSecond(),
                            zone == null ? clock.getZone() : TimeSpelling.zone(zone)));
        } catch (IllegalArgumentException e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        }
    }
}
