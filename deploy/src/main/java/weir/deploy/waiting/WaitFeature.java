package weir.deploy.waiting;

import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import java.time.Duration;
import java.util.List;
import weir.deploy.config.Setting;
import weir.deploy.query.Follower;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** Lets scripts wait for jobs without polling Slurm. */
public final class WaitFeature implements Feature {
    static final Setting<Duration> GRACE =
            Setting.duration("wait.grace", "25s", "How long a waiter gives a job that Weir has not heard of.");
    static final Setting<Duration> REQUEUE_GRACE = Setting.duration(
            "wait.requeue-grace",
            "45s",
            "How long after a preemption or a node failure a waiter looks out for the job's requeue. Keep it above Slurm's KillWait.");
    static final Setting<Integer> MAX_WAITERS = Setting.integer(
            "wait.max-waiters",
            20_000,
            1,
            1_000_000,
            "Further waiters are told to try again later. Each holds a socket.");

    @Override
    public List<Setting<?>> settings() {
        return List.of(GRACE, REQUEUE_GRACE, MAX_WAITERS);
    }

    @Override
    public void start(Service service) {
        service.find(Follower.class).ifPresent(follower -> start(service, follower));
    }

    private static void start(Service service, Follower follower) {
        var waiters = new Waiters(follower.index(), service.clock());
        service.onStop(waiters);
        service.onStop(follower.index().listen(waiters::hear));
        service.status().add("waiters", waiters::count);
        GaugeWithCallback.builder()
                .name("weir_waiters")
                .help("Clients that are waiting for jobs.")
                .callback(gauge -> gauge.call(waiters.count()))
                .register(service.metrics());
        service.provide(Waiters.class, waiters);
        service.provide(UnknownJobs.class, waiters);

        var config = service.config();
        var routes = new WaitRoutes(
                follower, waiters, new Graces(config.get(GRACE), config.get(REQUEUE_GRACE)), config.get(MAX_WAITERS));
        service.http().get("/api/v1/wait", routes::poll);
        service.http().get("/api/v1/wait/events", routes::events);
        service.http().describe(WaitFeature.class, "openapi.yaml");
    }
}
