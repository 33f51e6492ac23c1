package weir.deploy.api.sizing;

import io.javalin.http.Context;
import java.time.ZoneId;
import java.util.Set;
import java.util.stream.Stream;
import weir.connectors.runtime.config.Values;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.schemas.JobRef;
import weir.streams.views.cluster.NodeSizes;

/** {@code /api/v1/advise} and its page. */
public record SizingRoutes(CurrentIndex runs, NodeSizes sizes, PageLayout pages) {
    private static final Set<String> PARAMETERS = PeriodRuns.parameters("name", "job", "own", "limit", "format");
    private static final int USUAL_SERIES = 20;
    private static final int MOST_SERIES = 2000;

    public void addTo(Routes routes) {
        routes.describe(SizingRoutes.class);
        routes.in(RequestQueue.TOTALS).get("/api/v1/advise", this::answer);
        var page = new SizingPage(new SizingAnswers(runs, sizes));
        pages.add(routes.in(RequestQueue.TOTALS), Tab.ADVICE, "advise", page::show);
    }

    private void answer(Context request) {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        String format = given.choice("format", "json", "text");
        if (given.text("job") != null && given.text("name") != null) {
            throw ApiException.badRequest("give either a job or a name");
        }
        var question = new SizingAnswers.Question(
                AskedPeriod.of(given, pages.formats().clock(), ZoneId.systemDefault(), SizingAnswers.USUAL_PERIOD),
                Stream.of("start", "month").allMatch(name -> given.text(name) == null),
                PeriodRuns.filter(given),
                given.text("name"),
                given.optional("job", JobRef::parse),
                given.text("own"),
                given.get("limit", USUAL_SERIES, text -> Values.integer(text, 1, MOST_SERIES)));
        var answer = new SizingText(new SizingAnswers(runs, sizes).of(request, question));
        if (format.equals("json")) {
            request.contentType("application/json").result(answer.json());
        } else {
            request.result(answer.text());
        }
    }
}
