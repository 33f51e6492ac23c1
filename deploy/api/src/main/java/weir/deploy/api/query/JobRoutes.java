package weir.deploy.api.query;

import com.google.common.collect.Sets;
import io.javalin.http.Context;
import io.prometheus.metrics.core.metrics.Counter;
import java.io.IOException;
import java.io.StringWriter;
import java.time.Clock;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.status.Monitoring;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.cli.protocol.JobFilter;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.index.RunScan;

/** The job query over HTTP. An answer is written while it is read, so its size costs no memory. */
public final class JobRoutes {
    static final Set<String> PARAMETERS = Set.copyOf(Sets.union(
            Sets.union(Selection.PARAMETERS, TableRunWriter.PARAMETERS),
            Set.of("format", "limit", "after", "explain")));

    private final CurrentIndex index;
    private final Clock clock;
    private final Counter queries;
    private final Counter examined;

    public JobRoutes(CurrentIndex index, Clock clock, Monitoring monitoring) {
        this.index = index;
        this.clock = clock;
        queries = monitoring.newCounter("weir_queries", "Job queries answered.");
        examined = monitoring.newCounter("weir_query_entries_examined", "Index entries read for job queries.");
    }

    public void addTo(Routes routes) {
        routes.describe(JobRoutes.class);
        routes.in(request -> request.queryParam(JobFilter.JOBS.parameter()) == null
                        ? RequestQueue.LISTINGS
                        : RequestQueue.LOOKUPS)
                .get("/api/v1/jobs", this::list);
        routes.in(RequestQueue.LOOKUPS).get("/api/v1/jobs/{id}", this::one);
        routes.in(RequestQueue.LOOKUPS)
                .get("/api/v1/columns", request -> request.result(String.join("\n", JobColumns.names()) + "\n"));
    }

    private void list(Context request) throws IOException {
        answer(request, request.queryParamMap(), false);
    }

    private void one(Context request) throws IOException {
        var parameters = new HashMap<>(request.queryParamMap());
        parameters.put("jobs", List.of(request.pathParam("id")));
        answer(request, parameters, true);
    }

    private void answer(Context request, Map<String, List<String>> parameters, boolean mustExist) throws IOException {
        var given = new Parameters(parameters, PARAMETERS);
        var caller = Caller.of(request);
        long now = clock.instant().getEpochSecond();
        ZoneId zone = given.get("tz", clock.getZone(), TimeSpelling::zone);
        var memory = RequestMemory.of(request);
        var selection = Selection.of(given, caller, now, zone, memory);
        int limit = given.get("limit", Integer.MAX_VALUE, text -> Values.integer(text, 1, Integer.MAX_VALUE));
        boolean explain = given.flag("explain", false);
        if (explain && !caller.seesAll()) {
            throw ApiException.forbidden(
                    "the count of entries examined tells of other users' jobs, so it is not shown");
        }
        RunScan scan = selection.scan(index.current());
        given.optional("after", scan::after);
        var out = new StringWriter();
        RunWriter answer = given.choice("format", "json", "text").equals("json")
                ? new JsonRunWriter(out, now)
                : new TableRunWriter(out, given, now, zone);
        if (mustExist && !scan.hasNext()) {
            throw ApiException.notFound("Weir knows no job " + given.text("jobs"));
        }

        request.contentType(answer.contentType());
        answer.begin();
        var options = new RunListing.Options(limit, explain, caller.seesAll(), now);
        new RunListing(selection, scan, answer, out, options, memory.reserved(), () -> {
                    queries.inc();
                    examined.inc(scan.examined());
                })
                .sendTo(request);
    }
}
