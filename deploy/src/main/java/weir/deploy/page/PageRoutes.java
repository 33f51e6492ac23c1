package weir.deploy.page;

import io.javalin.http.HandlerType;
import java.time.Clock;
import java.time.ZoneId;
import java.util.Optional;
import weir.connectors.stats.Utilisation;
import weir.deploy.http.Access;
import weir.deploy.http.Routes;
import weir.deploy.query.CurrentIndex;
import weir.deploy.report.Reports;
import weir.deploy.scheduler.ClusterView;
import weir.streams.usage.UsageTable;

/** The built-in page: plain HTML and SVG made on the server, with no script and nothing from another host. */
public record PageRoutes(
        CurrentIndex runs,
        UsageTable usageTable,
        ClusterView cluster,
        Reports reports,
        Optional<Utilisation> utilisation,
        ZoneId zone,
        Clock clock) {

    public void addTo(Routes routes) {

        var words = new Formats(clock, zone);
        var site = new Site(words);

        var usage = new UsagePage(usageTable, words);
        var jobs = new JobListPage(runs, words);
        var overview = new OverviewPage(cluster, jobs, usage, words);
        var job = new JobPage(runs, reports, utilisation, words);

        routes.get("/", site.page("overview", overview::show));
        routes.get("/jobs", site.page("jobs", jobs::show));
        routes.get("/jobs/{cluster}/{id}", site.page("job", job::show));
        routes.get("/usage", site.page("usage", usage::show));
        routes.route(HandlerType.GET, "/page.css", Access.OPEN, Site.asset("page.css", "text/css"));
        routes.route(HandlerType.GET, "/icon.svg", Access.OPEN, Site.asset("icon.svg", "image/svg+xml"));
    }
}
