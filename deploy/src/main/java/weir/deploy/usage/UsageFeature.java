package weir.deploy.usage;

import java.util.List;
import weir.deploy.processor.Ledger;
import weir.deploy.query.Follower;
import weir.deploy.scheduler.SchedulerFeature;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.streams.usage.UsageTable;

/** Answers for usage and efficiency, from the hourly totals that the ledger publishes. */
public final class UsageFeature implements Feature {
    @Override
    public void start(Service service) {
        if (!service.has(Role.API)) {
            return;
        }
        var table = new UsageTable(
                service.privateDir("usage"),
                Follower.topicIds(service, List.of(service.topics().usage())));
        service.onStop(table);
        var follower = new UsageFollower(table, service.log(), service.find(Ledger.class));
        service.provide(UsageFollower.class, follower);
        service.worker("usage-table", follower::follow);
        new UsageRoutes(follower, service.clock()).register(service.http());

        var series = new UsageSeries(follower, service.clock(), service.config().get(SchedulerFeature.MAX_NAMES));
        service.metrics().register(series);
        service.worker("usage-series", series::keepFresh);
    }
}
