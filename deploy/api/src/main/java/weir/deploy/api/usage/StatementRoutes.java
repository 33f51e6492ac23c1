package weir.deploy.api.usage;

import io.javalin.http.Context;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.Set;
import weir.deploy.api.http.AnswerNotes;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.PeriodRuns;
import weir.deploy.api.query.TableFormat;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.usage.Statement;

/** {@code /api/v1/statement} and its page. */
public record StatementRoutes(UsageRoutes usage) {
    private static final Set<String> PARAMETERS = PeriodRuns.parameters("format");

    public void addTo(Routes routes, PageLayout pages) {
        routes.in(RequestQueue.TOTALS).get("/api/v1/statement", this::answer);
        pages.addBelow(routes.in(RequestQueue.TOTALS), Tab.USAGE, "/statement", "statement", this::show);
    }

    private void answer(Context request) throws InterruptedException {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        TableFormat format = TableFormat.of(given);
        AskedPeriod period = AskedPeriod.of(given, usage.clock(), ZoneId.systemDefault(), null);
        if (period.start() == 0 && !period.hasEnd() && given.text("start") == null) {
            period = AskedPeriod.of(lastMonth(period.now(), period.zone()), period.zone(), period.now());
        }
        IssuedStatement statement = issue(request, period, PeriodRuns.filter(given));
        if (format == TableFormat.CSV) {
            AnswerNotes.add(request, statement.notes());
        }
        format.send(request, statement::json, statement::csv, statement::text);
    }

    private Object show(PageVisit visit) throws InterruptedException {
        PagePeriod period = visit.chosenPeriod()
                .orElseGet(() -> PagePeriod.month(
                        lastMonth(visit.formats().now(), visit.formats().zone()), visit.formats()));
        return new StatementPage(visit, period, issue(visit.request(), visit.asked(period), visit.filter())).view();
    }

    private IssuedStatement issue(Context request, AskedPeriod period, RunFilter filter) throws InterruptedException {
        Statement statement = Statement.of(usage.current(request).itemised(request, period, Statement.ITEMS, filter));
        return new IssuedStatement(statement, period, filter, Caller.of(request));
    }

    private static YearMonth lastMonth(long now, ZoneId zone) {
        return YearMonth.from(Instant.ofEpochSecond(now).atZone(zone)).minusMonths(1);
    }
}
