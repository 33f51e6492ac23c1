package weir.deploy.api.waiting;

import com.google.common.collect.Lists;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.ApiSettings;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.Peer;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.WaitDurations;
import weir.schemas.JobRef;

/** Waiting over HTTP, as a long poll or as server-sent events. Neither holds a thread. */
public final class WaitRoutes {
    static final Set<String> PARAMETERS = Set.of("jobs", "until", "cluster", "timeout", "grace");

    private static final Duration USUAL_POLL = Duration.ofMinutes(1);
    /** A silent connection is closed after ten minutes, and a poll whose client has left cannot be noticed. */
    private static final Duration LONGEST_POLL = Duration.ofMinutes(5);

    private final CurrentIndex index;
    private final Waiters waiters;
    private final GracePeriods graces;
    private final int mostWaiters;

    public WaitRoutes(CurrentIndex index, Waiters waiters, ApiSettings settings) {
        this.index = index;
        this.waiters = waiters;
        this.graces = new GracePeriods(settings.waitGrace(), settings.requeueGrace());
        this.mostWaiters = settings.maxWaiters();
    }

    public void addTo(Routes routes) {
        routes.describe(WaitRoutes.class);
        routes.in(RequestQueue.WAITS).get("/api/v1/wait", this::poll);
        routes.in(RequestQueue.WAITS).get("/api/v1/wait/events", this::events);
    }

    private void poll(Context request) {
        Wait wait = read(request, USUAL_POLL);
        if (wait.timeout() != null && wait.timeout().compareTo(LONGEST_POLL) > 0) {
            throw ApiException.badRequest(
                    "a long poll lasts at most 5m; ask again when it times out, or use /api/v1/wait/events");
        }
        request.contentType("application/json");
        serve(request, wait, writer -> new Poll(request, writer));
    }

    private void events(Context request) {
        Wait wait = read(request, null);
        // The last header stops nginx from holding events back.
        request.contentType("text/event-stream; charset=utf-8")
                .header("Cache-Control", "no-cache")
                .header("X-Accel-Buffering", "no");
        serve(request, wait, writer -> new Events(request, writer));
    }

    private void serve(Context request, Wait wait, Function<AsyncResponseWriter, Wait.Listener> listener) {
        Routes.answerLater(request, () -> {
            try {
                var writer = AsyncResponseWriter.to(request.res().getOutputStream(), Peer.of(request));
                waiters.add(wait, listener.apply(writer), writer.over());
                return writer.over();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private Wait read(Context request, @Nullable Duration usualTimeout) {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        List<JobRef> jobs = given.list("jobs", JobRef::parseList);
        if (jobs.isEmpty()) {
            throw ApiException.badRequest("name the jobs to wait for, as in jobs=7,8_2");
        }
        for (JobRef job : jobs) {
            if (job.step() != null || job.sluid()) {
                throw ApiException.badRequest(
                        "\"" + job + "\" names one " + (job.sluid() ? "run" : "step") + "; wait for its job's id");
            }
        }
        Goal goal = given.get("until", Goal.FINISHED, Goal::parse);
        Duration timeout = given.optional("timeout", WaitDurations::parse);
        Duration grace = given.get("grace", graces.unknown(), WaitDurations::parse);
        String cluster = given.text("cluster");
        var caller = Caller.of(request);
        index.current();
        if (waiters.count() >= mostWaiters) {
            throw ApiException.unavailable(
                    "there are " + mostWaiters + " waiters already, which is wait.max-waiters; try again later");
        }
        waiters.requireRoom(jobs);
        return new Wait(
                jobs,
                goal,
                run -> caller.maySee(run) && (cluster == null || cluster.equals(run.getCluster())),
                new GracePeriods(grace, graces.requeue()),
                timeout != null ? timeout : usualTimeout);
    }

    private static String json(Wait.Result result) {
        var json = new LinkedHashMap<String, Object>();
        json.put("outcome", result.outcome().toString());
        json.put("exit_code", result.outcome().exitCode());
        json.put("unknown", result.unknown());
        json.put("jobs", Lists.transform(result.attempts(), AwaitedRun::json));
        return Json.write(json);
    }

    /** A stream that has begun just ends, and its client hears the reason when it comes back. */
    private static void refuse(Context request, AsyncResponseWriter writer, ApiException reason) {
        if (request.res().isCommitted()) {
            writer.end(":\n\n");
        } else {
            request.status(reason.status()).contentType("application/json");
            writer.end(Json.write(Map.of("error", String.valueOf(reason.getMessage()))));
        }
    }

    private record Poll(Context request, AsyncResponseWriter writer) implements Wait.Listener {
        @Override
        public void refused(ApiException reason) {
            refuse(request, writer, reason);
        }

        @Override
        public void changed(AwaitedRun attempt) {}

        @Override
        public void idle() {}

        @Override
        public void done(Wait.Result result) {
            writer.end(json(result) + "\n");
        }
    }

    private record Events(Context request, AsyncResponseWriter writer) implements Wait.Listener {
        @Override
        public void refused(ApiException reason) {
            refuse(request, writer, reason);
        }

        @Override
        public void changed(AwaitedRun attempt) {
            writer.send(attempt.runKey(), "event: state\ndata: " + Json.write(attempt.json()) + "\n\n");
        }

        @Override
        public void idle() {
            writer.send("heartbeat", ":\n\n");
        }

        @Override
        public void done(Wait.Result result) {
            writer.end("event: done\ndata: " + json(result) + "\n\n");
        }
    }
}
