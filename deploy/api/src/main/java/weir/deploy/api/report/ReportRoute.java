package weir.deploy.api.report;

import io.javalin.http.Context;
import java.time.Clock;
import java.util.Set;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.CurrentIndex;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.TimeSpelling;

/** Answers for a report from the index. */
public record ReportRoute(CurrentIndex index, Reports reports, Clock clock) {
    private static final Set<String> PARAMETERS = Set.of("cluster", "attempt", "format", "tz");

    public void addTo(Routes routes) {
        routes.describe(ReportRoute.class);
        routes.in(RequestQueue.REPORTS).get("/api/v1/reports/{job}", this::handle);
    }

    private void handle(Context request) {
        var parameters = new Parameters(request.queryParamMap(), PARAMETERS);
        String format = parameters.get("format", "json", text -> text);
        Caller caller = Caller.of(request);
        ReportSubject found = ReportSubject.find(
                index.gatherFor(request),
                Parameters.read(request.pathParam("job"), JobRef::parse),
                parameters.text("cluster"),
                parameters.optional("attempt", ReportRoute::attempt),
                !format.equals("js1"),
                caller::maySee);
        ReportSubject subject = caller.maySeeAllOf(found.run()) ? found : found.alone();
        long now = clock.instant().getEpochSecond();

        switch (format) {
            case "js1" -> request.result(js1(subject.run()) + "\n");
            case "json" -> request.json(new ReportJson(reports.reporter(), now).of(subject, reports.of(subject.run())));
            case "text" -> {
                var zone = parameters.get("tz", clock.getZone(), TimeSpelling::zone);
                request.result(new ReportPage(reports.reporter(), now, zone).of(subject, reports::of));
            }
            default -> throw ApiException.badRequest("format is \"" + format + "\"; write json, text or js1");
        }
    }

    private String js1(Run run) {
        if (run.getStatsSummary() != null) {
            return run.getStatsSummary();
        }
        String why;
        if (!Runs.ended(run)) {
            why = "it has not ended";
        } else if (run.getPartialSummary() != null) {
            why = "the exporters measured only a part of what one holds; weir report shows that part";
        } else if (run.getStartTime() == null) {
            why = "it never ran";
        } else {
            why = reports.live() != null
                    ? "it has not come from Prometheus yet; weir status shows the queue"
                    : "none is stored, and the service has no prometheus.url";
        }
        throw ApiException.notFound("job " + run.getDisplayId() + " has no jobstats summary: " + why);
    }

    private static int attempt(String text) {
        if (!text.matches("[1-9]\\d{0,8}")) {
            throw new IllegalArgumentException("the attempt is \"" + text + "\"; the first is 1");
        }
        return Integer.parseInt(text);
    }
}
