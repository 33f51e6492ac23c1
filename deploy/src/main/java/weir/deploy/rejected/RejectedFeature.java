package weir.deploy.rejected;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import weir.deploy.http.ApiException;
import weir.deploy.http.Http;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;
import weir.schemas.avro.Rejected;

/** Lists, shows, retries and discards what is in the rejected topic. It may hold anybody's data, so all needs the admin token. */
public final class RejectedFeature implements Feature {
    private static final String PATH = "/api/v1/rejected";

    record Outcome(long id, boolean done, String detail) {}

    @Override
    public void start(Service service) {
        var rejections = new Rejections(service.log());
        service.provide(Rejections.class, rejections);
        service.worker("rejections", rejections::follow);

        Http http = service.http();
        http.describe(RejectedFeature.class, "openapi.yaml");
        http.adminGet(PATH, request -> {
            List<Rejection> all = rejections.current();
            if ("text".equals(request.queryParam("format"))) {
                request.result(all.stream()
                        .map(each -> each.describe(service.clock().getZone()) + "\n")
                        .collect(joining()));
            } else {
                request.json(Map.of("rejected", all));
            }
        });
        http.adminGet(PATH + "/{id}", request -> {
            long id = chosen(rejections, request.pathParam("id")).get(0);
            Rejected rejected =
                    rejections.load(id).orElseThrow(() -> ApiException.notFound(id + " is too old to be kept"));
            request.contentType("application/octet-stream").result(Retry.bytes(rejected));
        });
        var retry = new Retry(service);
        http.adminPost(
                PATH + "/retry",
                request -> settle(
                        service,
                        rejections,
                        request,
                        "retried",
                        id -> rejections.load(id).map(retry::attempt).orElse(Optional.of("it is too old to be kept"))));
        http.adminPost(
                PATH + "/discard",
                request -> settle(service, rejections, request, "discarded", id -> Optional.empty()));
    }

    private static void settle(
            Service service,
            Rejections rejections,
            Context request,
            String verb,
            Function<Long, Optional<String>> obstacle) {
        var outcomes = new ArrayList<Outcome>();
        for (long id : chosen(rejections, requireNonNullElse(request.queryParam("ids"), ""))) {
            Optional<String> problem = obstacle.apply(id);
            outcomes.add(new Outcome(id, problem.isEmpty(), problem.orElse(verb)));
        }
        // What was retried must be safe before its rejection goes.
        service.log().flush();
        outcomes.stream().filter(Outcome::done).forEach(outcome -> rejections.close(outcome.id()));
        service.log().flush();
        request.json(Map.of("outcomes", outcomes));
    }

    private static List<Long> chosen(Rejections rejections, String ids) {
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
        for (long id : chosen) {
            if (!known.contains(id)) {
                throw ApiException.notFound("no rejected input has the id " + id + "; 'weir rejected' lists them");
            }
        }
        return chosen;
    }
}
