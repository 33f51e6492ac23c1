package weir.deploy.usage;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.deploy.http.ApiException;
import weir.deploy.http.Caller;
import weir.deploy.http.Http;
import weir.schemas.avro.Usage;
import weir.schemas.slurm.TimeSpelling;

/** {@code /api/v1/usage} and {@code /api/v1/efficiency}. */
record UsageRoutes(UsageFollower usage, Clock clock) {
    private static final List<Dimension> FILTERS =
            List.of(Dimension.USER, Dimension.ACCOUNT, Dimension.PARTITION, Dimension.CLUSTER);

    void register(Http http) {
        http.get("/api/v1/usage", request -> answer(request, Column.OF_USAGE, Column.EXACT));
        http.get("/api/v1/efficiency", request -> answer(request, Column.OF_EFFICIENCY, List.of()));
        http.describe(UsageRoutes.class, "openapi.yaml");
    }

    private void answer(Context request, List<Column> shown, List<Column> exact) throws InterruptedException {
        String format = requireNonNullElse(request.queryParam("format"), "json");
        if (!List.of("json", "csv", "text").contains(format)) {
            throw ApiException.badRequest("format must be json, csv or text");
        }
        Breakdown breakdown = breakdown(request);
        var full = new BreakdownText(
                breakdown, Stream.concat(shown.stream(), exact.stream()).toList());
        switch (format) {
            case "json" -> request.contentType("application/json").result(full.json());
            case "csv" -> request.contentType("text/csv; charset=utf-8").result(full.csv());
            default -> request.result(new BreakdownText(breakdown, shown).table());
        }
    }

    private Breakdown breakdown(Context request) throws InterruptedException {
        try {
            String zoneName = request.queryParam("zone");
            ZoneId zone = zoneName == null ? ZoneId.systemDefault() : TimeSpelling.zone(zoneName);
            long now = clock.instant().getEpochSecond();
            String startText = request.queryParam("start");
            String endText = request.queryParam("end");
            long start = startText == null ? 0 : TimeSpelling.parse(startText, now, zone);
            // A controller whose clock is ahead must not hide its latest runs.
            long end = endText == null ? Math.max(start, now) + 86_400 : TimeSpelling.parse(endText, now, zone);
            if (end < start) {
                throw ApiException.badRequest("the end (" + endText + ") is before the start (" + startText + ")");
            }
            List<Dimension> by = Dimension.parse(requireNonNullElse(request.queryParam("by"), "user"));
            return Breakdown.of(usage.caughtUp(), start, end, by, zone, filter(request, zone));
        } catch (IllegalArgumentException e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private static Predicate<Usage> filter(Context request, ZoneId zone) {
        Caller caller = Caller.of(request);
        Predicate<Usage> filter = usage -> caller.maySeeUser(usage.getUserName());
        for (Dimension dimension : FILTERS) {
            String list = request.queryParam(dimension.toString());
            if (list != null) {
                List<String> wanted = List.of(list.split(",", -1));
                filter = filter.and(usage -> wanted.contains(dimension.of(usage, zone)));
            }
        }
        return filter;
    }
}
