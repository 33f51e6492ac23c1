package weir.deploy.api.waste;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import weir.connectors.runtime.config.Values;
import weir.deploy.api.http.AnswerNotes;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.deploy.api.query.TableFormat;
import weir.streams.views.report.Reporter;
import weir.streams.views.waste.WasteDimension;
import weir.streams.views.waste.WasteOrder;
import weir.streams.views.waste.WasteTally;

/** {@code /api/v1/waste} and the page {@code /waste}. */
public record WasteRoutes(CurrentIndex runs, Reporter reporter, Clock clock) {
    static final int USUAL_DAYS = 7;
    static final List<String> ORDERS = List.of("gpu", "cpu", "memory");

    private static final Set<String> PARAMETERS = PeriodRuns.parameters("by", "worst", "limit", "format");

    public void addTo(Routes routes, PageLayout pages) {
        var answers = new WasteAnswers(runs, reporter);
        routes.in(RequestQueue.TOTALS).get("/api/v1/waste", request -> answer(request, answers));
        routes.describe(WasteRoutes.class);
        pages.add(routes.in(RequestQueue.TOTALS), Tab.WASTE, "waste", new WastePage(answers)::show);
    }

    static WasteOrder order(String word) {
        return WasteOrder.valueOf(Values.choice(word, ORDERS).toUpperCase(Locale.ROOT));
    }

    private void answer(Context request, WasteAnswers answers) {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        TableFormat format = TableFormat.of(given);
        AskedPeriod period = AskedPeriod.of(given, clock, ZoneId.systemDefault(), Duration.ofDays(USUAL_DAYS));
        WasteTally tally = WasteAnswers.tally(
                request,
                given.get("by", List.of(WasteDimension.USER), WasteDimension::parse),
                given.get("worst", WasteOrder.GPU, WasteRoutes::order),
                given.get("limit", Integer.MAX_VALUE, WasteRoutes::limit));
        List<String> notes = answers.fill(List.of(tally), Caller.of(request), period, PeriodRuns.filter(given));
        AnswerNotes.add(request, notes);
        if (tally.total().runs() == 0) {
            AnswerNotes.add(request, List.of("No such run held anything in this period: " + period.describe() + "."));
        }
        var text = new WasteText(tally);
        format.send(request, () -> text.json(period.hours(), notes), text::csv, text::table);
    }

    private static int limit(String text) {
        if (!text.matches("[1-9]\\d{0,8}")) {
            throw new IllegalArgumentException("the limit is \"" + text + "\"; write a number of rows, from 1");
        }
        return Integer.parseInt(text);
    }
}
