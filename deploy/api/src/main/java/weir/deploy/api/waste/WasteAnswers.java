package weir.deploy.api.waste;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.util.List;
import java.util.stream.Stream;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunQuery;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.waste.PeriodWaste;
import weir.streams.views.waste.WasteDimension;
import weir.streams.views.waste.WasteOrder;
import weir.streams.views.waste.WasteTally;

/** Adds up waste for the command, the API and the page alike, from the period's runs that the caller may see. */
record WasteAnswers(CurrentIndex index, Reporter reporter) {
    /** A row with its text. */
    private static final int BYTES_PER_ROW = 1536;

    /** One whose rows count against the request's memory. */
    static WasteTally tally(Context request, List<WasteDimension> by, WasteOrder order, int limit) {
        RequestMemory memory = RequestMemory.of(request);
        return new WasteTally(
                by,
                order,
                limit,
                () -> memory.reserve(BYTES_PER_ROW, "group by less, give a limit, or ask for a shorter time"));
    }

    /** Reads the runs once for all the tallies, and returns sentences on what they leave out. */
    List<String> fill(List<WasteTally> tallies, Caller caller, AskedPeriod period, RunFilter filter) {
        var runs = new PeriodRuns(index.current(), caller, period, filter);
        var within = new PeriodWaste(reporter, period.hours(), filter, period.now());
        runs.scan(RunQuery.during(period.hours()))
                .forEachRemaining(run -> within.of(run).ifPresent(waste -> {
                    List<String> above = filter.withChildren() ? above(run, filter, caller) : List.of();
                    tallies.forEach(tally -> tally.add(run, waste, above));
                }));
        boolean byAccount = tallies.stream().anyMatch(tally -> tally.by().contains(WasteDimension.ACCOUNT));
        return Stream.concat(runs.shortfall().stream(), runs.childrenLeftOut(byAccount).stream())
                .toList();
    }

    private static List<String> above(Run run, RunFilter filter, Caller caller) {
        return filter.shownAbove(run.getCluster(), requireNonNullElse(run.getAccount(), ""), caller);
    }
}
