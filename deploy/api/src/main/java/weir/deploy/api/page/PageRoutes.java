package weir.deploy.api.page;

import io.javalin.http.HandlerType;
import java.util.Optional;
import weir.connectors.prometheus.Utilisation;
import weir.connectors.runtime.health.Health;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.Lane;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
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
        PageLayout layout) {

    public void addTo(Routes routes) {

        Formats words = layout.formats();
        var usage = new UsagePage(usageTable, words);
        var jobs = new JobListPage(runs, words);
        var overview = new OverviewPage(cluster, jobs, usage, words);
        var job = new JobPage(runs, reports, utilisation, words);

        routes.explainRefusals(layout::explain);
        layout.add(routes, Tab.CLUSTER, "overview", overview::show);
        layout.add(routes, Tab.JOBS, "jobs", jobs::show);
        layout.addBelow(routes.in(Lane.REPORTS), Tab.JOBS, "/jobs/{cluster}/{id}", "job", job::show);
        layout.add(routes, Tab.USAGE, "usage", usage::show);
        layout.add(routes, Tab.STATUS, "status", new StatusPage(health, words)::show);
        routes.route(HandlerType.GET, "/page.css", Access.OPEN, PageLayout.asset("page.css", "text/css"));
        routes.route(HandlerType.GET, "/icon.svg", Access.OPEN, PageLayout.asset("icon.svg", "image/svg+xml"));
    }
}
