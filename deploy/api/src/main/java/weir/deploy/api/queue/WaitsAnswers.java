package weir.deploy.api.queue;

import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.List;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.waits.WaitDimension;
import weir.streams.views.waits.WaitTotals;

/** Totals the time in the queue for the command, the API and the page alike. */
record WaitsAnswers(CurrentIndex runs) {
    WaitTotals of(Context request, Parameters given, AskedPeriod period, RunFilter filter) {
        Caller caller = Caller.of(request);
        var asked = new PeriodRuns(runs.current(), caller, period, filter);
        var totals = WaitTotals.of(
                asked.scan(),
                period.range(),
                given.get("by", List.of(WaitDimension.PARTITION), WaitDimension::parse),
                period.zone(),
                bytes -> RequestMemory.of(request).reserve(bytes, "group by less, or ask for a shorter time"));
        var notes = new ArrayList<>(totals.notes());
        asked.shortfall().ifPresent(notes::add);
        asked.childrenLeftOut(totals.by().contains(WaitDimension.ACCOUNT)).ifPresent(notes::add);
        if (!caller.seesAll()) {
            notes.add("These are only the runs that you may see.");
        }
        return new WaitTotals(totals.by(), totals.rows(), totals.total(), notes);
    }
}
