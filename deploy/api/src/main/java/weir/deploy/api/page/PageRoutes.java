package weir.deploy.api.page;

import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.util.Collections;
import java.util.Optional;
import weir.connectors.prometheus.Utilisation;
import weir.connectors.runtime.health.Health;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.report.Reports;
import weir.deploy.api.usage.UsageAnswers;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.usage.UsageFollower;

/** The built-in page: plain HTML and SVG made on the server, with no script and nothing from another host. */
public record PageRoutes(
        CurrentIndex runs,
        UsageFollower usageFollower,
        ClusterView cluster,
        Reports reports,
        Optional<Utilisation> utilisation,
        Health health,
        PageLayout layout) {

    public void addTo(Routes routes) {
        Formats words = layout.formats();
        var usage = new UsagePage(
                new UsageAnswers(usageFollower.table(), runs), usageFollower::isLoaded, reports.reporter());
        var jobs = new JobListPage(runs::current, reports.reporter(), JobSearch.MOST_EXAMINED);
        var overview = new OverviewPage(cluster, jobs, usage);
        var job = new JobPage(runs, reports, utilisation, words);

        routes.explainRefusals(layout::explain);
        layout.add(routes, Tab.CLUSTER, "overview", overview::show);
        layout.add(routes.in(PageRoutes::queueOfList), Tab.JOBS, "jobs", jobs::show);
        layout.addBelow(routes.in(RequestQueue.REPORTS), Tab.JOBS, "/jobs/{cluster}/{id}", "job", job::show);
        layout.add(routes.in(RequestQueue.TOTALS), Tab.USAGE, "usage", usage::show);
        layout.add(routes, Tab.STATUS, "status", new StatusPage(health, words)::show);
        routes.route(HandlerType.GET, "/page.css", Access.OPEN, PageLayout.asset("page.css", "text/css"));
        routes.route(HandlerType.GET, "/icon.svg", Access.OPEN, PageLayout.asset("icon.svg", "image/svg+xml"));
    }

    /** The list of a period reads all of the period's runs, as a total does. */
    private static RequestQueue queueOfList(Context request) {
        return Collections.disjoint(request.queryParamMap().keySet(), PagePeriod.PARAMETERS)
                ? RequestQueue.PAGES
                : RequestQueue.TOTALS;
    }
}
