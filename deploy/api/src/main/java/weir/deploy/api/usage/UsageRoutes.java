package weir.deploy.api.usage;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.javalin.http.Context;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import weir.deploy.api.http.AnswerNotes;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.deploy.api.query.TableFormat;
import weir.schemas.avro.Usage;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.UsageFollower;

/** {@code /api/v1/usage} and {@code /api/v1/efficiency}. */
public record UsageRoutes(
        UsageFollower usage,
        CurrentIndex runs,
        LedgerControl ledger,
        KafkaGuard kafka,
        Reporter reporter,
        Clock clock) {
    /** A ledger that is behind or stopped delays a query this long, and the answer is then as of its last commit. */
    private static final Duration LEDGER_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration TABLE_TIMEOUT = Duration.ofSeconds(30);

    private static final Set<String> PARAMETERS = PeriodRuns.parameters("by", "format");

    public void addTo(Routes routes) {
        routes.in(RequestQueue.TOTALS)
                .get("/api/v1/usage", request -> answer(request, UsageColumn.OF_USAGE, UsageColumn.EXACT));
        routes.in(RequestQueue.TOTALS)
                .get("/api/v1/efficiency", request -> answer(request, UsageColumn.OF_EFFICIENCY, List.of()));
        routes.describe(UsageRoutes.class);
    }

    private void answer(Context request, List<UsageColumn> shown, List<UsageColumn> exact) throws InterruptedException {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        TableFormat format = TableFormat.of(given);
        Breakdown breakdown = breakdown(given, request);
        boolean withEnergy = shown.equals(UsageColumn.OF_USAGE);
        var energy = new UsageEnergy(withEnergy ? breakdown.total() : new Usage(), reporter.carbonFactor());
        for (String note : energy.notes()) {
            breakdown = breakdown.noting(note);
        }
        AnswerNotes.add(request, breakdown.notes());
        var full = new BreakdownText(
                breakdown, ImmutableList.copyOf(Iterables.concat(shown, exact, energy.columns(), energy.details())));
        var brief = new BreakdownText(breakdown, ImmutableList.copyOf(Iterables.concat(shown, energy.columns())));
        format.send(request, full::json, full::csv, brief::table);
    }

    private Breakdown breakdown(Parameters given, Context request) throws InterruptedException {
        AskedPeriod period = AskedPeriod.of(given, clock, ZoneId.systemDefault(), null);
        List<Dimension> by = given.get("by", List.of(Dimension.USER), Dimension::parse);
        return current(request).of(request, period, by, PeriodRuns.filter(given));
    }

    /** Waits until the table shows what the ledger has heard. */
    UsageAnswers current(Context request) throws InterruptedException {
        Optional<Boolean> current = kafka.attempt(() -> {
            ledger.awaitFolded(LEDGER_TIMEOUT);
            return usage.topic().awaitCommitted(TABLE_TIMEOUT);
        });
        if (current.isEmpty()) {
            KafkaGuard.markStale(request);
        }
        if (!current.orElseGet(usage::isLoaded)) {
            throw ApiException.unavailable("the usage table is still being loaded; try again in a minute");
        }
        return new UsageAnswers(usage.table(), runs);
    }
}
