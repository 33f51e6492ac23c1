package weir.connectors.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands before a real Prometheus, notes each query, and can spoil the answer. */
final class FaultyProxy implements AutoCloseable {
    record Reply(int status, String body) {}

    interface Fault {
        /** Null lets the query through. It may take its time. */
        Reply on(String query) throws InterruptedException;
    }

    final List<String> queries = new CopyOnWriteArrayList<>();
    final AtomicInteger mostInFlight = new AtomicInteger();
    volatile String authorization;

    private final AtomicInteger inFlight = new AtomicInteger();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final String upstream;
    private final HttpServer server;
    private volatile Fault fault = query -> null;

    FaultyProxy(String upstream) throws IOException {
        this.upstream = upstream;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.setExecutor(threads);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    void inject(Fault next) {
        fault = next;
    }

    void heal() {
        inject(query -> null);
    }

    void reset() {
        heal();
        queries.clear();
        mostInFlight.set(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            authorization = exchange.getRequestHeaders().getFirst("Authorization");
            Reply reply = reply(
                    exchange.getRequestURI(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            byte[] body = reply.body().getBytes(UTF_8);
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Reply reply(URI path, String form) throws IOException, InterruptedException {
        mostInFlight.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
        try {
            String query = URLDecoder.decode(form, UTF_8);
            queries.add(query);
            Reply spoilt = fault.on(query);
            if (spoilt != null) {
                return spoilt;
            }
            var answer = client.send(
                    HttpRequest.newBuilder(URI.create(upstream + path))
                            .header("Content-Type", "application/x-www-form-urlencoded")
                            .POST(HttpRequest.BodyPublishers.ofString(form))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
            return new Reply(answer.statusCode(), answer.body());
        } finally {
            inFlight.decrementAndGet();
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
