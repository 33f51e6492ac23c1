package weir.deploy.api.queue;

import io.javalin.http.Context;
import java.time.ZoneId;
import java.util.Set;
import weir.connectors.runtime.config.Values;
import weir.deploy.api.http.AnswerNotes;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.deploy.api.query.TableFormat;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.waits.RecentWaits;
import weir.streams.views.waits.WaitTotals;

/** {@code /api/v1/queue} and {@code /api/v1/waits}, and their pages. */
public final class QueueRoutes {
    private static final Set<String> OF_QUEUE = QueueAnswers.parameters("limit", "format");
    private static final Set<String> OF_WAITS = PeriodRuns.parameters("by", "format");

    private final QueueAnswers queue;
    private final WaitsAnswers waits;
    private final PageLayout pages;

    public QueueRoutes(CurrentIndex runs, ClusterView polls, PageLayout pages) {
        this.queue = new QueueAnswers(runs, polls, new RecentWaits());
        this.waits = new WaitsAnswers(runs);
        this.pages = pages;
    }

    public void addTo(Routes routes) {
        routes.describe(QueueRoutes.class);
        routes.in(RequestQueue.LISTINGS).get("/api/v1/queue", this::queue);
        routes.in(RequestQueue.TOTALS).get("/api/v1/waits", this::waits);
        pages.add(routes.in(RequestQueue.LISTINGS), Tab.QUEUE, "queue", new QueuePage(queue)::show);
        pages.add(routes.in(RequestQueue.TOTALS), Tab.WAITS, "waits", new WaitsPage(waits)::show);
    }

    private void queue(Context request) {
        var given = new Parameters(request.queryParamMap(), OF_QUEUE);
        String format = given.choice("format", "json", "text");
        int limit = given.get("limit", Integer.MAX_VALUE, text -> Values.integer(text, 1, Integer.MAX_VALUE));
        var answer = new QueueText(queue.of(request, given, PeriodRuns.filter(given)), limit);
        if (format.equals("json")) {
            request.contentType("application/json").result(answer.json());
        } else {
            request.result(answer.text());
        }
    }

    private void waits(Context request) {
        var given = new Parameters(request.queryParamMap(), OF_WAITS);
        TableFormat format = TableFormat.of(given);
        var clock = pages.formats().clock();
        AskedPeriod period = AskedPeriod.of(given, clock, ZoneId.systemDefault(), null);
        WaitTotals totals = waits.of(request, given, period, PeriodRuns.filter(given));
        AnswerNotes.add(request, totals.notes());
        var answer = new WaitsText(totals, period);
        format.send(request, answer::json, answer::csv, answer::table);
    }
}
