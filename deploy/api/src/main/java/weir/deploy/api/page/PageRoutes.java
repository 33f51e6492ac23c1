package weir.deploy.api.page;

import io.javalin.http.HandlerType;
import java.time.Clock;
import java.time.ZoneId;
import java.util.Optional;
import weir.connectors.prometheus.Utilisation;
import weir.connectors.runtime.health.Health;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.Lane;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.report.Reports;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.usage.UsageTable;

/** The built-in page: plain HTML and SVG made on the server, with no script and nothing from another host. */
public record PageRoutes(
        CurrentIndex runs,
        UsageTable usageTable,
        ClusterView cluster,
        Reports reports,
        Optional<Utilisation> utilisation,
        Health health,
        ZoneId zone,
        Clock clock) {

    public void addTo(Routes routes) {

        var words = new Formats(clock, zone);
        var status = new StatusPage(health, words);
        var site = new PageLayout(words, status);

        var usage = new UsagePage(usageTable, words);
        var jobs = new JobListPage(runs, words);
        var overview = new OverviewPage(cluster, jobs, usage, words);
        var job = new JobPage(runs, reports, utilisation, words);

        routes.get("/", site.page("overview", overview::show));
        routes.get("/jobs", site.page("jobs", jobs::show));
        routes.in(Lane.REPORTS).get("/jobs/{cluster}/{id}", site.page("job", job::show));
        routes.get("/usage", site.page("usage", usage::show));
        routes.get("/status", site.page("status", status::show));
        routes.route(HandlerType.GET, "/page.css", Access.OPEN, PageLayout.asset("page.css", "text/css"));
        routes.route(HandlerType.GET, "/icon.svg", Access.OPEN, PageLayout.asset("icon.svg", "image/svg+xml"));
    }
}
