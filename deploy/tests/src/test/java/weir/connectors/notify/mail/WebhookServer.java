package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import weir.connectors.runtime.text.Json;
import weir.deploy.tests.testing.TestWeir;

/** Keeps the posts that it gets on loopback. */
public final class WebhookServer implements AutoCloseable {
    public record Post(String path, Headers headers, String body) {
        public JsonNode json() {
            return Json.read(body);
        }
    }

    private final HttpServer server;
    private final List<Post> posts = new CopyOnWriteArrayList<>();
    private final Queue<Integer> statuses = new ConcurrentLinkedQueue<>();

    private volatile String retryAfter = "0";

    public WebhookServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            var post = new Post(
                    exchange.getRequestURI().getPath(),
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            Integer status = statuses.poll();
            posts.add(post);
            exchange.getResponseHeaders().set("Location", url("/elsewhere"));
            exchange.getResponseHeaders().set("Retry-After", retryAfter);
            exchange.sendResponseHeaders(status == null ? 204 : status, -1);
            exchange.close();
        });
        server.start();
    }

    public String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    /** Gives these statuses to the next posts, and then 204 again. */
    void answer(Integer... next) {
        statuses.addAll(List.of(next));
    }

    void retryAfter(String value) {
        retryAfter = value;
    }

    public List<Post> posts() {
        return List.copyOf(posts);
    }

    List<Post> awaitPosts(int count) {
        return await().atMost(TestWeir.PATIENCE).until(this::posts, all -> all.size() >= count);
    }

    void clear() {
        posts.clear();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
