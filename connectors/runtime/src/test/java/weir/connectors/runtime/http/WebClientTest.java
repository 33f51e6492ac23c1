package weir.connectors.runtime.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WebClientTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final WebClient web = new WebClient("the server", Map.of(), null);
    private final AtomicInteger requests = new AtomicInteger();
    private HttpServer server;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.start();
    }

    @AfterEach
    void stop() {
        Thread.interrupted();
        server.stop(0);
    }

    @Test
    void postCarriesItsLoginTypeAndBody() throws Exception {
        URI url = serve(exchange -> answer(
                exchange,
                200,
                String.join(
                        "|",
                        exchange.getRequestHeaders().getFirst("Authorization"),
                        exchange.getRequestHeaders().getFirst("Content-Type"),
                        new String(exchange.getRequestBody().readAllBytes(), UTF_8))));
        var known = new WebClient("the server", Map.of("Authorization", WebClient.basic("ada", "123£")), null);

        assertThat(known.send(WebClient.post(url, "text/plain", "café"), PATIENCE)
                        .body())
                .isEqualTo("Basic YWRhOjEyM8Kj|text/plain|café");
    }

    @ParameterizedTest
    @ValueSource(ints = {302, 307, 401, 404, 503})
    void anyStatusIsAReplyToOneRequest(int status) throws Exception {
        URI url = serve(exchange -> {
            exchange.getResponseHeaders().set("Location", "/elsewhere");
            answer(exchange, status, "no");
        });

        var reply = web.send(WebClient.post(url, "text/plain", "x"), PATIENCE);

        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.body()).isEqualTo("no");
        assertThat(requests).hasValue(1);
    }

    @Test
    void timeoutCoversABodyThatStalls() {
        URI url = serve(WebClientTest::begin);

        assertThatIOException()
                .isThrownBy(() -> web.send(WebClient.get(url), Duration.ofMillis(500)))
                .withMessage("the server did not answer within 500 ms");
    }

    @Test
    void bodyThatBreaksOffFailsUnlessOnlyTheStatusMatters() throws Exception {
        URI url = serve(exchange -> {
            begin(exchange);
            exchange.close();
        });

        assertThatIOException()
                .isThrownBy(() -> web.send(WebClient.get(url), PATIENCE))
                .withMessageStartingWith("cannot reach the server: ");
        assertThat(web.readingAtMost(50).send(WebClient.get(url), PATIENCE).status())
                .isEqualTo(200);
    }

    @Test
    void endlessBodyIsCutAndItsConnectionClosed() throws Exception {
        var hungUp = new CompletableFuture<IOException>();
        URI url = serve(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            try {
                while (true) {
                    exchange.getResponseBody().write("abc".repeat(1000).getBytes(UTF_8));
                }
            } catch (IOException e) {
                hungUp.complete(e);
            }
        });

        assertThat(web.readingAtMost(5).send(WebClient.get(url), PATIENCE).body())
                .isEqualTo("abcab");
        assertThat(hungUp).succeedsWithin(PATIENCE);
    }

    @Test
    void postThatGetsNoAnswerIsNotRepeated() {
        URI url = serve(HttpExchange::close);

        assertThatIOException()
                .isThrownBy(() -> web.readingAtMost(5).send(WebClient.post(url, "text/plain", "x"), PATIENCE))
                .withMessageNotContaining("secret");
        assertThat(requests).hasValue(1);
    }

    @Test
    void refusedConnectionIsPutIntoWords() throws IOException {
        // Bound but not listening, so that nothing else can take the port.
        try (var closed = new Socket()) {
            closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            var request = WebClient.get(URI.create("http://127.0.0.1:" + closed.getLocalPort()));

            assertThatIOException()
                    .isThrownBy(() -> web.send(request, PATIENCE))
                    .withMessage("cannot reach the server: no connection")
                    .withNoCause();
        }
    }

    @Test
    void interruptEndsAnOrdinaryRequest() {
        Thread caller = Thread.currentThread();
        URI url = serve(exchange -> caller.interrupt());

        assertThatThrownBy(() -> web.send(WebClient.get(url), PATIENCE)).isInstanceOf(InterruptedException.class);
    }

    @Test
    void uninterruptibleRequestGetsItsReplyAndKeepsTheInterrupt() throws IOException {
        Thread caller = Thread.currentThread();
        URI url = serve(exchange -> {
            caller.interrupt();
            answer(exchange, 200, "taken");
        });
        caller.interrupt();

        assertThat(web.sendUninterruptibly(WebClient.post(url, "text/plain", "x"), PATIENCE)
                        .body())
                .isEqualTo("taken");
        assertThat(Thread.interrupted()).isTrue();
    }

    private URI serve(HttpHandler handler) {
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            handler.handle(exchange);
        });
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/secret");
    }

    private static void answer(HttpExchange exchange, int status, String body) throws IOException {
        byte[] bytes = body.getBytes(UTF_8);
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    /** Promises 100 bytes and sends one. */
    private static void begin(HttpExchange exchange) throws IOException {
        exchange.sendResponseHeaders(200, 100);
        exchange.getResponseBody().write('a');
        exchange.getResponseBody().flush();
    }
}
