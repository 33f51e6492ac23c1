package weir.deploy.api.stats;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.collect.Iterators;
import io.javalin.http.Context;
import java.sql.SQLException;
import java.time.Clock;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.prometheus.Differences;
import weir.connectors.prometheus.PrometheusException;
import weir.connectors.prometheus.RunInterval;
import weir.connectors.prometheus.Summarizer;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.slurm.writeback.JobstatsTables;
import weir.connectors.slurm.writeback.WriteBackSettings;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.CurrentIndex;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.slurm.TimeSpelling;
import weir.schemas.stats.JobSummary;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunSize;
import weir.streams.views.index.TimeRange;

/** Works out afresh the summaries of runs that have a stored one, and says where the two differ. It stores nothing. */
public record ComparisonRoute(
        CurrentIndex index,
        Summarizer summarizer,
        Throttle throttle,
        Supplier<WriteBackSettings> writeBack,
        Clock clock) {
    private static final Set<String> PARAMETERS = Set.of("jobs", "clusters", "start", "end", "limit", "tz");
    private static final int DEFAULT_LIMIT = 1000;
    private static final int PAGE = 200;

    private record Stored(RunInterval span, String summary) {}

    private record Found(List<Stored> stored, long without, boolean more) {}

    public static void addTo(Routes routes, Optional<ComparisonRoute> route) {
        routes.describe(ComparisonRoute.class);
        routes.adminGet(
                "/api/v1/stats/comparison",
                request -> route.orElseThrow(
                                () -> ApiException.unavailable("the service has no prometheus.url to compare with"))
                        .answer(request));
    }

    private void answer(Context request) throws InterruptedException {
        var parameters = new Parameters(request.queryParamMap(), PARAMETERS);
        Found found = find(select(parameters), parameters.get("limit", DEFAULT_LIMIT, ComparisonRoute::limit));
        var json = Json.MAPPER.createObjectNode();
        ArrayNode differing = json.putArray("differing");
        for (var batch : summarizer.batches(found.stored(), Stored::span)) {
            var longEnough = new ArrayList<Stored>();
            for (Stored stored : batch) {
                if (summarizer.isShort(stored.span())) {
                    note(stored, JobSummary.SHORT, differing);
                } else {
                    longEnough.add(stored);
                }
            }
            List<StatsSummary> own = fetch(longEnough.stream().map(Stored::span).toList());
            for (int at = 0; at < own.size(); at++) {
                String js1 = own.get(at).getSummary();
                note(longEnough.get(at), js1.isEmpty() ? JobSummary.NONE : js1, differing);
            }
        }
        json.put("compared", found.stored().size());
        json.put("same", found.stored().size() - differing.size());
        json.put("without_stored_summary", found.without());
        json.put("limit_reached", found.more());
        request.json(json);
    }

    private Iterator<Run> select(Parameters parameters) {
        long now = clock.instant().getEpochSecond();
        ZoneId zone = parameters.get("tz", clock.getZone(), TimeSpelling::zone);
        List<JobRef> jobs = parameters.list("jobs", JobRef::parseList);
        Set<String> clusters = parameters.names("clusters");
        long start =
                parameters.get("start", jobs.isEmpty() ? now - 86_400 : 0, text -> TimeSpelling.parse(text, now, zone));
        long end = parameters.get("end", Long.MAX_VALUE, text -> TimeSpelling.parse(text, now, zone));
        if (end < start) {
            throw ApiException.badRequest("the end is before the start, which by default is 24 hours ago");
        }
        return index.current()
                .query(new RunQuery(
                        new TimeRange(start, end),
                        jobs,
                        Set.of(),
                        Set.of(),
                        true,
                        run -> Runs.ended(run) && (clusters.isEmpty() || clusters.contains(run.getCluster()))));
    }

    private Found find(Iterator<Run> runs, int limit) {
        var stored = new ArrayList<Stored>();
        // It can take hours, so it must not occupy the queue for large answers.
        var memory = new RequestMemory(true);
        long without = 0;
        try (JobstatsTables tables = writeBack.get().tables().orElse(null)) {
            boolean hasTables = tables != null && tables.exist();
            for (var pages = Iterators.partition(runs, PAGE); pages.hasNext(); ) {
                for (var page : pages.next().stream()
                        .collect(Collectors.groupingBy(Run::getCluster))
                        .entrySet()) {
                    var ids = page.getValue().stream().map(Run::getJobId).toList();
                    var rows = tables != null && hasTables ? tables.read(page.getKey(), ids) : null;
                    for (Run run : page.getValue()) {
                        RunInterval span = RunInterval.of(run);
                        String summary = storedSummary(run, rows == null ? null : rows.get(run.getJobId()));
                        if (span == null || summary == null) {
                            without += span == null ? 0 : 1;
                        } else if (stored.size() == limit) {
                            return new Found(stored, without, true);
                        } else {
                            memory.reserve(RunSize.of(run) + 2L * summary.length(), "give a lower --limit");
                            stored.add(new Stored(span, summary));
                        }
                    }
                }
            }
        } catch (SQLException e) {
            throw ApiException.unavailable("cannot read jobstats' tables: " + Causes.of(e));
        }
        return new Found(stored, without, false);
    }

    private static @Nullable String storedSummary(Run run, JobstatsTables.@Nullable Stored row) {
        if (JobSummary.isOurs(run.getAdminComment())) {
            return run.getAdminComment();
        }
        // The tables hold only a job's last run.
        return row == null || Runs.state(run).continues() ? null : row.summary();
    }

    private List<StatsSummary> fetch(List<RunInterval> spans) throws InterruptedException {
        if (spans.isEmpty()) {
            return List.of();
        }
        try {
            if (spans.size() == 1) {
                throttle.acquire();
                return List.of(summarizer.one(spans.get(0), throttle::acquire));
            }
            if (!summarizer.settings().perJobQueries()) {
                throttle.acquire();
                return summarizer.together(spans, throttle::acquire);
            }
        } catch (PrometheusException e) {
            if (spans.size() == 1 || e.status() == 0) {
                throw ApiException.unavailable(
                        "cannot compare job " + spans.get(0).run().getDisplayId() + ": " + e.getMessage());
            }
        }
        var own = new ArrayList<>(fetch(spans.subList(0, spans.size() / 2)));
        own.addAll(fetch(spans.subList(spans.size() / 2, spans.size())));
        return own;
    }

    private static void note(Stored stored, String own, ArrayNode differing) {
        List<String> differences = Differences.between(stored.summary(), own);
        if (!differences.isEmpty()) {
            Run run = stored.span().run();
            var json = differing.addObject();
            json.put("run_key", run.getRunKey())
                    .put("cluster", run.getCluster())
                    .put("display_id", run.getDisplayId());
            json.put("stored", stored.summary()).put("weir", own);
            differences.forEach(json.putArray("differences")::add);
        }
    }

    private static int limit(String text) {
        if (!text.matches("[1-9]\\d{0,5}")) {
            throw new IllegalArgumentException("the limit is \"" + text + "\"; write a number from 1 to 999999");
        }
        return Integer.parseInt(text);
    }
}
