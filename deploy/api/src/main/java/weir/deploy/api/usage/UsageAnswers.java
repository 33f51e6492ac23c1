package weir.deploy.api.usage;

import io.javalin.http.Context;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.usage.UsageQuery;
import weir.streams.views.usage.UsageTable;
import weir.streams.views.usage.UsageTally;

/** Answers a question about usage for the command, the API and the pages alike. */
public record UsageAnswers(UsageTable table, CurrentIndex runs) {
    /** A row with its text. */
    private static final int BYTES_PER_ROW = 1280;

    public Breakdown of(Context request, AskedPeriod period, List<Dimension> by, RunFilter filter) {
        return of(request, period, by, filter, tally -> tally);
    }

    /** The same with each account's own usage in its row, also where the filter takes in the accounts below. */
    Breakdown itemised(Context request, AskedPeriod period, List<Dimension> by, RunFilter filter) {
        return of(request, period, by, filter, UsageTally::itemised);
    }

    private Breakdown of(
            Context request,
            AskedPeriod period,
            List<Dimension> by,
            RunFilter filter,
            UnaryOperator<UsageTally> adjust) {
        Caller caller = Caller.of(request);
        RequestMemory memory = RequestMemory.of(request);
        TimeRange hours = period.hours();
        var query = new UsageQuery(hours.start(), hours.end(), period.zone(), by, filter);
        UsageTally tally = adjust.apply(new UsageTally(
                query, caller, () -> memory.reserve(BYTES_PER_ROW, "group by less, or ask for a shorter time")));
        Breakdown breakdown;
        if (query.needsRuns()) {
            RunFilter owners = RunFilter.ALL.with(Dimension.USER, filter.names(Dimension.USER));
            RunScan scan = new PeriodRuns(runs.current(), caller, period, owners).scan(RunQuery.during(hours));
            breakdown = tally.of(table, scan, period.now());
        } else {
            breakdown = tally.of(table);
        }
        // A cluster can well be idle for the first hours of a period.
        long first = table.firstHour().orElse(0);
        return period.start() > 0 && first >= hours.start() + Duration.ofDays(1).toSeconds()
                ? breakdown.noting("Weir knows no usage from before " + period.words(first) + ".")
                : breakdown;
    }
}
