package weir.deploy.query;

import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import java.util.List;
import java.util.Optional;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.streams.index.RunIndex;

/** Keeps the query index, offers it to later features, and answers job queries from it. */
public final class QueryFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    /**
     * The index, for a poll that closes the runs Slurm no longer has. Without the api role, the process keeps one for
     * this alone.
     */
    public static Optional<RunIndex> indexForPoll(Service service) {
        if (!service.has(Role.API) && service.find(RunIndex.class).isEmpty()) {
            var follower = new Follower(service);
            follower.start();
            service.provide(RunIndex.class, follower.index());
        }
        return service.find(RunIndex.class);
    }

    @Override
    public void start(Service service) {
        if (!service.has(Role.API)) {
            return;
        }
        var follower = new Follower(service);
        follower.start();
        service.provide(Follower.class, follower);
        service.provide(RunIndex.class, follower.index());
        service.readyWhen("the query index", follower::isCurrent);
        service.status()
                .add(
                        "query index lag",
                        () -> follower.lag().stream().boxed().findAny().orElse(null));
        GaugeWithCallback.builder()
                .name("weir_index_lag_records")
                .help("Records of jobs and steps that queries do not show yet.")
                .callback(gauge -> follower.lag().ifPresent(gauge::call))
                .register(service.metrics());

        var routes = new JobRoutes(service, follower);
        service.http().get("/api/v1/jobs", routes::list);
        service.http().get("/api/v1/jobs/{id}", routes::one);
        service.http().get("/api/v1/columns", request -> request.result(String.join("\n", Columns.names()) + "\n"));
        service.http().describe(QueryFeature.class, "openapi.yaml");
    }
}
