package weir.deploy.page;

import io.javalin.http.HandlerType;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import weir.connectors.stats.PromQl;
import weir.connectors.stats.Prometheus;
import weir.connectors.stats.Utilisation;
import weir.deploy.config.Setting;
import weir.deploy.http.Access;
import weir.deploy.query.Follower;
import weir.deploy.report.Reports;
import weir.deploy.scheduler.ClusterView;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.deploy.usage.UsageFollower;
import weir.schemas.slurm.TimeSpelling;

/** The built-in page: plain HTML and SVG made on the server, with no script and nothing from another host. */
public final class PageFeature implements Feature {
    private static final Setting<Optional<ZoneId>> TIME_ZONE = Setting.optional(
                    "page.time-zone", "time zone", TimeSpelling::zone, "The zone in which the page shows times.")
            .defaultShownAs("the host's");

    @Override
    public List<Setting<?>> settings() {
        return List.of(TIME_ZONE);
    }

    @Override
    public void start(Service service) {
        if (!service.has(Role.API)) {
            return;
        }
        var words = new Formats(service.clock(), service.config().get(TIME_ZONE).orElseGet(ZoneId::systemDefault));
        var site = new Site(words);
        Follower runs = service.find(Follower.class).orElseThrow();
        var usage =
                new UsagePage(service.find(UsageFollower.class).orElseThrow().table(), words);
        var jobs = new JobListPage(runs, words);
        var overview = new OverviewPage(service.find(ClusterView.class).orElseThrow(), jobs, usage, words);
        var job = new JobPage(runs, service.find(Reports.class).orElseThrow(), utilisation(service), words);

        service.http().get("/", site.page("overview", overview::show));
        service.http().get("/jobs", site.page("jobs", jobs::show));
        service.http().get("/jobs/{cluster}/{id}", site.page("job", job::show));
        service.http().get("/usage", site.page("usage", usage::show));
        service.http().route(HandlerType.GET, "/page.css", Access.OPEN, Site.asset("page.css", "text/css"));
        service.http().route(HandlerType.GET, "/icon.svg", Access.OPEN, Site.asset("icon.svg", "image/svg+xml"));
    }

    private static Optional<Utilisation> utilisation(Service service) {
        return Optional.ofNullable(service.throttles().get("prometheus-live"))
                .map(throttle -> new Utilisation(
                        service.find(Prometheus.class).orElseThrow(),
                        service.find(PromQl.class).orElseThrow(),
                        throttle));
    }
}
