package weir.deploy.api.usage;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.connectors.runtime.config.Values;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.Lane;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.http.Routes;
import weir.schemas.avro.Usage;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.views.usage.UsageFollower;

/** {@code /api/v1/usage} and {@code /api/v1/efficiency}. */
public record UsageRoutes(UsageFollower usage, LedgerControl ledger, KafkaGuard kafka, Clock clock) {
    /** A ledger that is behind or stopped delays a query this long, and the answer is then as of its last commit. */
    private static final Duration LEDGER_PATIENCE = Duration.ofSeconds(5);

    private static final Duration TABLE_PATIENCE = Duration.ofSeconds(30);
    /** A row with its text. */
    private static final int BYTES_PER_ROW = 1280;

    private static final List<Dimension> FILTERS =
            List.of(Dimension.USER, Dimension.ACCOUNT, Dimension.PARTITION, Dimension.CLUSTER);
    private static final Set<String> PARAMETERS =
            Set.of("by", "start", "end", "zone", "user", "account", "partition", "cluster", "format");

    public void addTo(Routes routes) {
        routes.in(Lane.TOTALS)
                .get("/api/v1/usage", request -> answer(request, UsageColumn.OF_USAGE, UsageColumn.EXACT));
        routes.in(Lane.TOTALS)
                .get("/api/v1/efficiency", request -> answer(request, UsageColumn.OF_EFFICIENCY, List.of()));
        routes.describe(UsageRoutes.class);
    }

    private void answer(Context request, List<UsageColumn> shown, List<UsageColumn> exact) throws InterruptedException {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        String format = given.get("format", "json", text -> Values.choice(text, List.of("json", "csv", "text")));
        Breakdown breakdown = breakdown(given, request);
        var full = new BreakdownText(
                breakdown, Stream.concat(shown.stream(), exact.stream()).toList());
        switch (format) {
            case "json" -> request.contentType("application/json").result(full.json());
            case "csv" -> request.contentType("text/csv; charset=utf-8").result(full.csv());
            default -> request.result(new BreakdownText(breakdown, shown).table());
        }
    }

    private Breakdown breakdown(Parameters given, Context request) throws InterruptedException {
        ZoneId zone = given.get("zone", ZoneId.systemDefault(), TimeSpelling::zone);
        long now = clock.instant().getEpochSecond();
        long start = given.get("start", 0L, text -> TimeSpelling.parse(text, now, zone));
        // A controller whose clock is ahead must not hide its latest runs.
        long end = given.get("end", Math.max(start, now) + 86_400, text -> TimeSpelling.parse(text, now, zone));
        if (end < start) {
            throw ApiException.badRequest(
                    "the end (" + given.text("end") + ") is before the start (" + given.text("start") + ")");
        }
        List<Dimension> by = given.get("by", List.of(Dimension.USER), Dimension::parse);
        Optional<Boolean> current = kafka.attempt(() -> {
            ledger.awaitFolded(LEDGER_PATIENCE);
            return usage.topic().awaitCommitted(TABLE_PATIENCE);
        });
        if (current.isEmpty()) {
            KafkaGuard.markStale(request);
        }
        if (!current.orElseGet(usage::isLoaded)) {
            throw ApiException.unavailable("the usage table is still being loaded; try again in a minute");
        }
        var memory = RequestMemory.of(request);
        return Breakdown.of(
                usage.table(),
                start,
                end,
                by,
                zone,
                filter(given, Caller.of(request), zone),
                () -> memory.reserve(BYTES_PER_ROW, "group by less, or ask for a shorter time"));
    }

    private static Predicate<Usage> filter(Parameters given, Caller caller, ZoneId zone) {
        Predicate<Usage> filter = usage -> caller.maySeeUser(usage.getUserName());
        for (Dimension dimension : FILTERS) {
            String list = given.text(dimension.toString());
            if (list != null) {
                Set<String> wanted = new HashSet<>(List.of(list.split(",", -1)));
                filter = filter.and(usage -> wanted.contains(dimension.of(usage, zone)));
            }
        }
        return filter;
    }
}
