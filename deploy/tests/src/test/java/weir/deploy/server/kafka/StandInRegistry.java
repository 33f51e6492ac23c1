package weir.deploy.server.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import weir.connectors.runtime.text.Json;

/** Takes registrations as Confluent's server does, which cannot be had from Maven Central, Debian or conda-forge. */
public final class StandInRegistry implements AutoCloseable {
    static final String USER = "weir";
    public static final String PASSWORD = "password-of-the-registry";
    static final int FIRST_ID = 100;

    public final AtomicInteger failuresToCome = new AtomicInteger();

    private final List<String> schemas = new ArrayList<>();
    private final Map<String, Integer> subjects = new TreeMap<>();
    private final HttpServer server;

    public StandInRegistry() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    synchronized int register(String subject, String schema) {
        schemas.add(schema);
        subjects.put(subject, FIRST_ID + schemas.size() - 1);
        return subjects.get(subject);
    }

    synchronized Map<String, Integer> subjects() {
        return Map.copyOf(subjects);
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private synchronized void serve(HttpExchange exchange) throws IOException {
        String[] path = exchange.getRequestURI().getPath().split("/", -1);
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        String login = "Basic " + Base64.getEncoder().encodeToString((USER + ":" + PASSWORD).getBytes(UTF_8));
        if (failuresToCome.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
            reply(exchange, 500, Map.of("error_code", 50001, "message", "Error in the backend data store"));
        } else if (!login.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            reply(exchange, 401, Map.of("error_code", 401, "message", "Unauthorized"));
        } else if (path[1].equals("schemas") && Integer.parseInt(path[3]) - FIRST_ID < schemas.size()) {
            reply(exchange, 200, Map.of("schema", schemas.get(Integer.parseInt(path[3]) - FIRST_ID)));
        } else if (path[1].equals("subjects") && path.length == 2) {
            reply(exchange, 200, subjects.keySet());
        } else if (path[1].equals("subjects") && path.length == 4) {
            reply(
                    exchange,
                    200,
                    Map.of(
                            "id",
                            register(path[2], Json.read(body).path("schema").asText())));
        } else if (path[1].equals("subjects") && subjects.containsKey(path[2])) {
            reply(exchange, 200, Map.of("id", subjects.get(path[2])));
        } else {
            reply(exchange, 404, Map.of("error_code", 40403, "message", "Not found"));
        }
    }

    private static void reply(HttpExchange exchange, int status, Object body) throws IOException {
        try (exchange) {
            byte[] bytes = Json.write(body).getBytes(UTF_8);
            exchange.sendResponseHeaders(status, bytes.length);
            exchange.getResponseBody().write(bytes);
        }
    }
}
