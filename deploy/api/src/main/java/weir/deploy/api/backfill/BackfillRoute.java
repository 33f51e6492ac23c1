package weir.deploy.api.backfill;

import io.javalin.http.Context;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.pace.LoadPace;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.worker.AccountingHistory;
import weir.connectors.slurm.accounting.worker.Backfill;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.IndexCatchUp;

/** Loads history from accounting for as long as the caller listens, and tells it how far it has come. */
public final class BackfillRoute {
    private final Optional<AccountingHistory> source;
    private final IndexCatchUp visibility;
    private final LoadPace pace;
    private final TopicLog log;
    private final Clock clock;
    private final Semaphore running = new Semaphore(1);

    public BackfillRoute(
            Optional<AccountingHistory> source, IndexCatchUp visibility, LoadPace pace, TopicLog log, Clock clock) {
        this.source = source;
        this.visibility = visibility;
        this.pace = pace;
        this.log = log;
        this.clock = clock;
    }

    public void addTo(Routes routes) {
        routes.describe(BackfillRoute.class);
        routes.adminPost("/api/v1/backfill", this::handle);
    }

    private void handle(Context request) throws InterruptedException {
        long since = since(request);
        AccountingHistory history = source.orElseThrow(() -> ApiException.badRequest(
                "this Weir has no accounting source; set accounting.url, or slurm.bin-dir to where sacct is"));
        if (!running.tryAcquire()) {
            throw new ApiException(409, "a backfill is running already");
        }
        try {
            String named = request.queryParam("cluster");
            List<String> clusters = named == null ? history.clusters() : List.of(named.split(",", -1));
            if (clusters.isEmpty()) {
                throw ApiException.unavailable("the database shows no job table; check its name and the grants");
            }
            var report = new BackfillReport(request);
            load(
                    new Backfill(history, since, report, pace, log, clock),
                    clusters,
                    "true".equals(request.queryParam("restart")),
                    report);
        } catch (AccountingException e) {
            throw ApiException.unavailable(String.valueOf(e.getMessage()));
        } finally {
            running.release();
        }
    }

    private void load(Backfill backfill, List<String> clusters, boolean restart, BackfillReport report)
            throws InterruptedException {
        try {
            backfill.run(clusters, restart);
        } catch (AccountingException e) {
            report.failed(Secrets.mask(String.valueOf(e.getMessage())), e.isRefusal());
            return;
        } catch (LoadPace.Stalled e) {
            report.failed(String.valueOf(e.getMessage()), false);
            return;
        }
        report.waiting();
        visibility.await();
        report.finished(backfill.runs(), backfill.steps());
    }

    private long since(Context request) {
        String text = request.queryParam("since");
        if (text == null) {
            throw ApiException.badRequest("give since, such as 2026-01-01 or now-30days");
        }
        long since = Parameters.time(request, text, clock);
        if (since > clock.instant().getEpochSecond()) {
            throw ApiException.badRequest("\"" + text + "\" is in the future");
        }
        return Math.max(0, since);
    }
}
