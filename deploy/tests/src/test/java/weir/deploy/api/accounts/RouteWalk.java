package weir.deploy.api.accounts;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jsoup.Jsoup;
import weir.deploy.tests.testing.TestWeir;

/** Asks every route of the OpenAPI description, and every page that links lead to, as one user of the login proxy. */
record RouteWalk(TestWeir weir, String user) {
    static final String PROXY_SECRET = "the-secret-of-the-proxy";

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** @param text of a spreadsheet, all its parts unpacked */
    record Reply(String target, int status, String text) {}

    /** @param parameters by name, the values that the description lists */
    record Route(String method, String path, Map<String, List<String>> parameters) {
        boolean takes(String name) {
            return parameters.containsKey(name);
        }

        boolean namesAJob() {
            return path.contains("{") || takes("grace");
        }

        /** The widest question about these jobs that ends at once. It is ready for more parameters. */
        String about(String job) {
            return path.replaceAll("\\{\\w+}", job) + "?"
                    + (takes("grace") ? "jobs=" + job + "&grace=0&timeout=0&" : "")
                    + (takes("start") ? "start=now-200days&" : "");
        }
    }

    List<Route> routes() {
        JsonNode api = weir.get("/api/v1/openapi.json").json();
        var routes = new ArrayList<Route>();
        for (var path : api.get("paths").properties()) {
            for (var method : path.getValue().properties()) {
                var parameters = new LinkedHashMap<String, List<String>>();
                for (JsonNode given : method.getValue().path("parameters")) {
                    JsonNode parameter = given.has("$ref")
                            ? api.at(given.get("$ref").asText().substring(1))
                            : given;
                    parameters.put(
                            parameter.get("name").asText(),
                            parameter.at("/schema/type").asText().equals("boolean")
                                    ? List.of("true")
                                    : Streams.stream(parameter.at("/schema/enum"))
                                            .map(JsonNode::asText)
                                            .toList());
                }
                routes.add(new Route(method.getKey().toUpperCase(Locale.ROOT), path.getKey(), parameters));
            }
        }
        return routes;
    }

    /**
     * Asks about each job, and then with each parameter in turn.
     *
     * @param values what to try for the parameters whose values the description leaves open
     */
    List<Reply> ask(Route route, List<String> jobs, Map<String, List<String>> values) {
        var targets = new TreeSet<String>();
        for (String job : route.namesAJob() ? jobs : jobs.subList(0, 1)) {
            targets.add(route.about(job));
        }
        String first = route.about(jobs.get(0));
        route.parameters().forEach((name, listed) -> {
            if (!route.path().contains("{" + name + "}") && !first.contains(name + "=")) {
                Stream.concat(listed.stream(), values.getOrDefault(name, List.of()).stream())
                        .forEach(value -> targets.add(first + name + "=" + value));
            }
        });
        return targets.stream().map(target -> send(route.method(), target)).toList();
    }

    /** Follows one link of each form, such as the first job of a list. */
    List<Reply> crawl(String... starts) {
        var replies = new ArrayList<Reply>();
        var waiting = new ArrayDeque<>(List.of(starts));
        var forms = new HashSet<String>();
        while (!waiting.isEmpty()) {
            Reply reply = get(waiting.remove());
            replies.add(reply);
            for (String link : Jsoup.parse(reply.text(), weir.url() + reply.target())
                    .select("a[href]")
                    .eachAttr("abs:href")) {
                String target = link.replace(weir.url(), "").replaceFirst("#.*", "");
                if (link.startsWith(weir.url() + "/") && forms.addAll(features(target))) {
                    waiting.add(target);
                }
            }
        }
        return replies;
    }

    Reply get(String target) {
        return send("GET", target);
    }

    /** The page, and each of its parameters. Their combinations would be without number. */
    private static Set<String> features(String target) {
        String[] parts = target.split("[?&]", -1);
        String page = parts[0].replaceAll("\\d+", "0");
        var features = new HashSet<>(Set.of(page));
        Stream.of(parts)
                .skip(1)
                .forEach(parameter -> features.add(page
                        + (parameter.startsWith("by=") ? parameter : parameter.split("=", 2)[0])));
        return features;
    }

    private Reply send(String method, String target) {
        var request = HttpRequest.newBuilder(URI.create(weir.url() + target.replaceFirst("[?&]$", "")))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .headers("X-User", user, "X-Weir-Proxy-Secret", PROXY_SECRET)
                .timeout(TestWeir.PATIENCE);
        try {
            HttpResponse<byte[]> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
            boolean packed =
                    response.headers().firstValue("Content-Type").orElse("").contains("spreadsheet");
            return new Reply(
                    target,
                    response.statusCode(),
                    response.headers().firstValue("X-Weir-Notice").orElse("")
                            + (packed ? unpack(response.body()) : new String(response.body(), UTF_8)));
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(target, e);
        }
    }

    private static String unpack(byte[] archive) throws IOException {
        Path file = Files.write(Files.createTempFile("weir-sheet", ".xlsx"), archive);
        var text = new StringBuilder();
        try (var parts = new ZipFile(file.toFile())) {
            for (ZipEntry part : Collections.list(parts.entries())) {
                text.append(new String(parts.getInputStream(part).readAllBytes(), UTF_8));
            }
        } finally {
            Files.delete(file);
        }
        return text.toString();
    }
}
