package weir.deploy.api.rejected;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.javalin.http.Context;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.Routes;
import weir.schemas.avro.Rejected;

/** Lists, shows, retries and discards what is in the rejected topic. It may hold anybody's data, so all needs the admin token. */
public record RejectedRoutes(Rejections rejections, String spoolCluster, KafkaLog log, KafkaGuard kafka, Clock clock) {
    private static final String PATH = "/api/v1/rejected";

    record Outcome(long id, boolean done, String detail) {}

    public void addTo(Routes routes) {

        routes.describe(RejectedRoutes.class);
        routes.adminGet(PATH, request -> {
            List<Rejection> all = kafka.attempt(rejections::current).orElseGet(() -> {
                KafkaGuard.markStale(request);
                return rejections.known();
            });
            if ("text".equals(request.queryParam("format"))) {
                request.result(all.stream()
                        .map(each -> each.describe(clock.getZone()) + "\n")
                        .collect(joining()));
            } else {
                request.json(Map.of("rejected", all));
            }
        });
        Routes withKafka = routes.needing(kafka);
        withKafka.adminGet(PATH + "/{id}", request -> {
            long id = chosen(request.pathParam("id")).get(0);
            Rejected rejected =
                    rejections.load(id).orElseThrow(() -> ApiException.notFound(id + " is too old to be kept"));
            request.contentType("application/octet-stream").result(RejectedRetry.bytes(rejected));
        });
        var retry = new RejectedRetry(log, spoolCluster);
        withKafka.adminPost(
                PATH + "/retry",
                request -> settle(
                        request,
                        "retried",
                        id -> rejections.load(id).map(retry::attempt).orElse(Optional.of("it is too old to be kept"))));
        withKafka.adminPost(PATH + "/discard", request -> settle(request, "discarded", id -> Optional.empty()));
    }

    private void settle(Context request, String verb, Function<Long, Optional<String>> obstacle) {
        var outcomes = new ArrayList<Outcome>();
        for (long id : chosen(requireNonNullElse(request.queryParam("ids"), ""))) {
            Optional<String> problem = obstacle.apply(id);
            outcomes.add(new Outcome(id, problem.isEmpty(), problem.orElse(verb)));
        }
        // What was retried must be safe before its rejection goes.
        log.flush();
        outcomes.stream().filter(Outcome::done).forEach(outcome -> rejections.close(outcome.id()));
        log.flush();
        request.json(Map.of("outcomes", outcomes));
    }

    private List<Long> chosen(String ids) {
        List<Long> known = rejections.current().stream().map(Rejection::id).toList();
        if (ids.equals("all") && !known.isEmpty()) {
            return known;
        }
        if (ids.equals("all")) {
            throw ApiException.notFound("nothing has been rejected");
        }
        if (!ids.matches("\\d{1,18}(,\\d{1,18})*+")) {
            throw ApiException.badRequest("\"" + ids + "\" is not an id from 'weir rejected', nor \"all\"");
        }
        List<Long> chosen =
                Arrays.stream(ids.split(",", -1)).map(Long::valueOf).distinct().toList();
        Set<Long> isKnown = new HashSet<>(known);
        for (long id : chosen) {
            if (!isKnown.contains(id)) {
                throw ApiException.notFound("no rejected input has the id " + id + "; 'weir rejected' lists them");
            }
        }
        return chosen;
    }
}
