package weir.deploy.api.nodes;

import com.google.common.collect.ImmutableSet;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Set;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.AnswerNotes;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.TableFormat;
import weir.streams.views.nodes.NodeReport;

/** {@code /api/v1/nodes} and its page. They are for operators, since reasons name users and the counts cover every job. */
public record NodeRoutes(NodeAnswers answers, Clock clock) {
    private static final Set<String> PARAMETERS = ImmutableSet.<String>builder()
            .addAll(AskedPeriod.PARAMETERS)
            .addAll(NodeAnswers.FILTERS)
            .add("events", "format")
            .build();

    public void addTo(Routes routes, PageLayout pages) {
        routes.describe(NodeRoutes.class);
        routes.in(RequestQueue.TOTALS).route(HandlerType.GET, "/api/v1/nodes", Access.EVERY_JOB, this::answer);
        pages.add(routes.in(RequestQueue.TOTALS), Tab.NODES, "nodes", new NodesPage(answers)::show);
    }

    private void answer(Context request) throws InterruptedException {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        TableFormat format = TableFormat.of(given);
        boolean onlyEvents = given.flag("events", false);
        AskedPeriod period =
                AskedPeriod.of(given, clock, ZoneId.systemDefault(), Duration.ofDays(NodeAnswers.USUAL_DAYS));
        NodeReport report = answers.of(request, period, given);
        AnswerNotes.add(request, report.notes());
        var data = new NodeData(report, period);
        var text = new NodeText(report, period);
        format.send(
                request,
                data::json,
                onlyEvents ? data::eventsCsv : data::nodesCsv,
                () -> onlyEvents ? text.events() : text.whole(given.text("node") != null));
    }
}
