package weir.deploy.api.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Sets;
import io.javalin.http.Context;
import io.prometheus.metrics.core.metrics.Counter;
import java.io.BufferedWriter;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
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
import weir.deploy.api.http.Routes;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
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
        routes.get("/api/v1/jobs", this::list);
        routes.get("/api/v1/jobs/{id}", this::one);
        routes.get("/api/v1/columns", request -> request.result(String.join("\n", JobColumns.names()) + "\n"));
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
        var selection = Selection.of(given, caller, now, zone);
        int limit = given.get("limit", Integer.MAX_VALUE, text -> Values.integer(text, 1, Integer.MAX_VALUE));
        boolean explain = given.flag("explain", false);
        if (explain && !caller.seesAll()) {
            throw ApiException.forbidden(
                    "the count of entries examined tells of other users' jobs, so it is not shown");
        }
        RunScan scan = selection.scan(index.current());
        given.optional("after", scan::after);
        Writer out = new BufferedWriter(new OutputStreamWriter(unflushed(request.outputStream()), UTF_8));
        RunWriter answer = given.get("format", "json", text -> Values.choice(text, List.of("json", "text")))
                        .equals("json")
                ? new JsonRunWriter(out, now)
                : new TableRunWriter(out, given, now, zone);
        if (mustExist && !scan.hasNext()) {
            throw ApiException.notFound("Weir knows no job " + given.text("jobs"));
        }

        request.contentType(answer.contentType());
        answer.begin();
        String bookmark = null;
        for (int count = 1; count <= limit && scan.hasNext(); count++) {
            Run run = scan.next();
            bookmark = count == limit ? RunScan.bookmark(run) : null;
            answer.add(run, selection.showsRun(run), selection.withSteps() ? steps(scan, selection, run, now) : null);
        }
        answer.end(scan.hasNext() ? bookmark : null, caller.seesAll() ? scan.examined() : null);
        if (explain) {
            // The count is known only now, too late for a header. No answer holds a NUL of its own.
            out.write("\0examined " + scan.examined() + "\n");
        }
        out.flush();
        queries.inc();
        examined.inc(scan.examined());
    }

    private static List<Step> steps(RunScan scan, Selection selection, Run run, long now) {
        List<Step> steps = scan.steps(run).stream()
                .filter(step -> selection.showsStep(run, step))
                .toList();
        steps.forEach(step -> Steps.complete(step, run, now));
        return steps;
    }

    /** Left unflushed, a short answer goes out in one piece with its length. */
    private static OutputStream unflushed(OutputStream response) {
        return new FilterOutputStream(response) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                out.write(bytes, offset, length);
            }

            @Override
            public void flush() {}
        };
    }
}
