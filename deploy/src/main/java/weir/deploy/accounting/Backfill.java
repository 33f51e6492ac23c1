package weir.deploy.accounting;

import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import weir.connectors.accounting.AccountingException;
import weir.connectors.accounting.LiveAccounting.Progress;
import weir.connectors.log.Backoff;
import weir.deploy.config.Secrets;
import weir.deploy.http.ApiException;
import weir.deploy.query.Visibility;
import weir.deploy.service.Service;
import weir.schemas.slurm.TimeSpelling;

/** Loads history from accounting for as long as the caller listens, and tells it how far it has come. */
final class Backfill {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
    private static final int MOST_FAILURES = 10;
    private static final String SINCE = "since";
    private static final String REACHED = "reached";
    private static final String DONE = "done";

    private final Service service;
    private final @Nullable Walkable source;
    private final Semaphore running = new Semaphore(1);

    Backfill(Service service, @Nullable Walkable source) {
        this.service = service;
        this.source = source;
    }

    void handle(Context request) throws IOException, InterruptedException {
        long since = since(request);
        if (source == null) {
            throw ApiException.badRequest(
                    "this Weir has no accounting source; set accounting.url, or put sacct on its path");
        }
        if (!running.tryAcquire()) {
            throw new ApiException(409, "a backfill is running already");
        }
        try {
            String named = request.queryParam("cluster");
            List<String> clusters = named == null ? source.clusters() : List.of(named.split(",", -1));
            if (clusters.isEmpty()) {
                throw ApiException.unavailable("the database shows no job table; check its name and the grants");
            }
            var walk = new Walk(source, new BackfillReport(request), since);
            walk.through(clusters, "true".equals(request.queryParam("restart")));
        } catch (AccountingException e) {
            throw ApiException.unavailable(String.valueOf(e.getMessage()));
        } finally {
            running.release();
        }
    }

    private long since(Context request) {
        String text = request.queryParam(SINCE);
        String zone = request.queryParam("tz");
        if (text == null) {
            throw ApiException.badRequest("give since, such as 2026-01-01 or now-30days");
        }
        try {
            long since =
                    TimeSpelling.parse(text, now(), zone == null ? ZoneId.systemDefault() : TimeSpelling.zone(zone));
            if (since > now()) {
                throw ApiException.badRequest("\"" + text + "\" is in the future");
            }
            return Math.max(0, since);
        } catch (IllegalArgumentException e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private long now() {
        return service.clock().instant().getEpochSecond();
    }

    /** One backfill. */
    private final class Walk {
        private final Walkable source;
        private final BackfillReport report;
        private final long since;
        private final Marks marks;
        private long runs;
        private long steps;
        private boolean answered;

        Walk(Walkable source, BackfillReport report, long since) {
            this.source = source;
            this.report = report;
            this.since = since;
            this.marks = new Marks(service.log(), "backfill-" + source.name());
        }

        void through(List<String> clusters, boolean restart) throws IOException, InterruptedException {
            boolean interrupted =
                    !restart && clusters.stream().anyMatch(cluster -> covers(cluster) && !isDone(cluster));
            try {
                for (String cluster : clusters) {
                    load(cluster, interrupted && covers(cluster));
                }
            } catch (AccountingException e) {
                report.failed(Secrets.mask(String.valueOf(e.getMessage())), e.isRefusal());
                return;
            }
            report.waiting();
            Visibility.await(service);
            report.finished(runs, steps);
        }

        /** A time such as now-30days has moved on by the second try, so any earlier start will do. */
        private boolean covers(String cluster) {
            var mark = marks.get(cluster);
            return mark.containsKey(SINCE)
                    && Long.parseLong(mark.get(SINCE)) <= since
                    && since - Long.parseLong(mark.getOrDefault(REACHED, "0"))
                            < Duration.ofDays(1).toSeconds();
        }

        private boolean isDone(String cluster) {
            return marks.get(cluster).containsKey(DONE);
        }

        private void load(String cluster, boolean resume)
                throws AccountingException, IOException, InterruptedException {
            Map<String, String> mark = resume ? marks.get(cluster) : Map.of();
            if (resume) {
                report.resuming(cluster, Long.parseLong(mark.getOrDefault(REACHED, "0")));
            }
            for (boolean done = false; !done; ) {
                var progress = page(cluster, mark);
                done = progress.done();
                service.log().flush();
                mark = new HashMap<>(progress.mark());
                mark.put(SINCE, Long.toString(since));
                mark.put(REACHED, Long.toString(progress.reached()));
                if (done) {
                    mark.put(DONE, "true");
                }
                marks.put(cluster, mark);
                double share = done ? 1 : (double) (progress.reached() - since) / Math.max(1, now() - since);
                report.progress(cluster, Math.min(1, share), Math.min(now(), progress.reached()), runs, steps);
            }
        }

        private Progress page(String cluster, Map<String, String> mark)
                throws AccountingException, IOException, InterruptedException {
            long runsBefore = runs;
            long stepsBefore = steps;
            for (int failures = 1; ; failures++) {
                runs = runsBefore;
                steps = stepsBefore;
                try {
                    var progress = source.turns()
                            .take(
                                    Turns.Purpose.BACKFILL,
                                    now -> source.accounting().history(cluster, since, mark, job -> {
                                        job.events(now, true).forEach(service.log()::append);
                                        runs++;
                                        steps += job.row().getSteps().size();
                                    }));
                    answered = true;
                    return progress;
                } catch (AccountingException e) {
                    // What never worked is more likely set up wrongly than down.
                    if (e.isRefusal() || failures >= (answered ? MOST_FAILURES : 2)) {
                        throw e;
                    }
                    report.retrying(Secrets.mask(String.valueOf(e.getMessage())), BACKOFF.delay(failures));
                    Thread.sleep(BACKOFF.delay(failures).toMillis());
                }
            }
        }
    }
}
