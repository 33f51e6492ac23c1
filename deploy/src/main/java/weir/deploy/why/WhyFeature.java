package weir.deploy.why;

import java.util.List;
import weir.deploy.config.Setting;
import weir.deploy.mail.Mailroom;
import weir.deploy.query.Follower;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** Tells what Weir heard and did about one job, from the log itself. */
public final class WhyFeature implements Feature {
    static final Setting<Integer> STRETCH = Setting.integer(
            "why.search-records",
            200_000,
            1,
            Integer.MAX_VALUE,
            "How many records of each topic `weir why` reads from a job's submission, start and end, and before the present.");

    @Override
    public List<Setting<?>> settings() {
        return List.of(STRETCH);
    }

    @Override
    public void start(Service service) {
        service.find(Follower.class).ifPresent(follower -> {
            var route =
                    new WhyRoute(service, follower, service.find(Mailroom.class).orElseThrow());
            service.http().get("/api/v1/why/{id}", route::answer);
            service.http().describe(WhyFeature.class, "openapi.yaml");
        });
    }
}
