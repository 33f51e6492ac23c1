package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.text.Json;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;
import weir.deploy.tests.testing.TestCertificate;

/** The server on its own, without a broker. */
class HttpTest {
    private static final Duration PATIENCE = Duration.ofMinutes(4);
    private static final String TOKEN = "the-admin-token";
    private static final Caller.Link JOB = new Caller.Link("lab/a", 7, "ada");

    @TempDir
    Path dir;

    @Test
    void commandsReachAnHttpsServiceWhoseAuthorityTheyAreGiven() {
        var made = TestCertificate.in(dir);
        Path key = made.key();
        Path certificate = made.file();
        try (Listener http = serve("http.tls.certificate=" + certificate, "http.tls.key=" + key)) {
            assertThat(http.url()).hasScheme("https");
            assertThat(ping(client(http, Map.of("WEIR_CA_FILE", certificate.toString()))))
                    .isEqualTo("pong");
            assertThatThrownBy(() -> ping(client(http, Map.of()))).hasMessageContaining("WEIR_CA_FILE");
            var plain = Map.of("WEIR_URL", http.url().toString().replace("https:", "http:"));
            assertThatThrownBy(() -> ping(client(http, plain))).hasMessageContaining("https:// address");
        }
        assertThatThrownBy(() -> serve("http.tls.certificate=" + certificate, "http.tls.key=" + certificate))
                .hasMessageContaining("http.tls.key: cannot use");
    }

    @Test
    void callerBeyondTheRateIsRefusedButNotTheAdministrator() throws IOException {
        try (Listener http = serve("http.rate=1/h")) {
            ServiceClient client = client(
                    http,
                    Map.of(
                            "WEIR_TOKEN_FILE",
                            Files.writeString(dir.resolve("token"), TOKEN).toString()));
            IntStream.range(0, 20).forEach(request -> ping(client));

            assertThatThrownBy(() -> ping(client)).hasMessage("too many requests; the limit is 1/h");
            assertThat(client.text(client.adminGet(RequestTarget.of("/ping")))).isEqualTo("pong");
        }
    }

    @Test
    void oversizedRequestIsRefusedBeforeItIsSent() throws IOException {
        try (Listener http = serve()) {
            assertThat(statusLine(http, "Content-Length: 2000000")).contains(" 413 ");
            assertThat(statusLine(http, "X-Long: " + "x".repeat(66_000))).contains(" 431 ");
        }
    }

    @Test
    void linkHoldsUntilItExpiresAndOnlyAsItWasSigned() {
        Clock clock = Clock.fixed(Instant.parse("2026-03-02T12:00:00Z"), ZoneOffset.UTC);
        Duration day = Duration.ofDays(1);
        var links = new SignedLinks("secret", day, clock);
        String token = links.sign(JOB);
        String other = links.sign(new Caller.Link("lab/a", 8, "ada"));

        assertThat(links.verify(token)).contains(JOB);
        assertThat(links.verify(other.substring(0, other.indexOf('.')) + token.substring(token.indexOf('.'))))
                .isEmpty();
        assertThat(new SignedLinks("another secret", day, clock).verify(token)).isEmpty();
        assertThat(new SignedLinks("secret", day, Clock.offset(clock, day.plusSeconds(1))).verify(token))
                .isEmpty();
    }

    @Test
    void errorsAreJson() throws Exception {
        try (Listener http = serve()) {
            assertThat(get(http, "/refuse").status()).isEqualTo(400);
            assertThat(Json.read(get(http, "/refuse").body()).path("error").asText())
                    .isEqualTo("no such state: RUNING");
            assertThat(get(http, "/nowhere").status()).isEqualTo(404);
            assertThat(Json.read(get(http, "/nowhere").body()).path("error").asText())
                    .contains("/nowhere");
        }
    }

    @Test
    void answerThatFailsHalfWayIsNotPassedOffAsWhole() {
        try (Listener http = serve()) {
            assertThatThrownBy(() -> get(http, "/half")).isInstanceOf(IOException.class);
        }
    }

    @Test
    void handlerMayAnswerLater() throws Exception {
        try (Listener http = serve()) {
            assertThat(get(http, "/later").body()).isEqualTo("déjà");
        }
    }

    @Test
    void administratorMayUploadAnySize() throws Exception {
        try (Listener http = serve()) {
            var upload = WebClient.post(http.url().resolve("/echo"), "text/plain", "x".repeat(3_000_000));

            assertThat(new WebClient("Weir", Map.of("Authorization", "Bearer " + TOKEN), null)
                            .send(upload, PATIENCE)
                            .body())
                    .isEqualTo("3000000");
        }
    }

    @Test
    void serviceThatIsStartingIsLiveAndNotReady() throws Exception {
        try (var http = new Listener(HttpSettings.read(Config.of(HttpSettings.ALL, "http.listen=127.0.0.1:0")))) {
            assertThat(get(http, "/health/live").status()).isEqualTo(200);
            assertThat(get(http, "/health/ready").status()).isEqualTo(503);
            assertThat(get(http, "/ping").body()).contains("Weir is starting");
            http.startsAfter("Kafka");
            assertThat(get(http, "/api/v1/status").body()).contains("waits for Kafka");
        }
    }

    private static WebClient.Reply get(Listener http, String path) throws IOException, InterruptedException {
        return new WebClient("Weir", Map.of(), null)
                .send(WebClient.get(http.url().resolve(path)), PATIENCE);
    }

    private static Listener serve(String... settings) {
        var overrides = new ArrayList<>(List.of(settings));
        overrides.add("http.listen=127.0.0.1:0");
        var http = HttpSettings.read(Config.load(HttpSettings.ALL, null, overrides));
        var routes = new Routes(http, new AccessControl(http, Clock.systemUTC(), TOKEN));
        routes.get("/ping", request -> request.result("pong"));
        routes.adminPost(
                "/echo",
                request -> request.result("" + request.bodyInputStream().readAllBytes().length));
        routes.get("/refuse", request -> {
            throw ApiException.badRequest("no such state: RUNING");
        });
        routes.get("/half", request -> {
            request.outputStream().write(new byte[200_000]);
            throw ApiException.unavailable("the index closed");
        });
        routes.get("/later", request -> request.future(() -> CompletableFuture.runAsync(() -> request.result("déjà"))));
        var listener = new Listener(http);
        listener.serve(routes, List::of);
        return listener;
    }

    private static ServiceClient client(Listener http, Map<String, String> variables) {
        var environment = new HashMap<>(variables);
        environment.putIfAbsent("WEIR_URL", http.url().toString());
        return new ServiceClient(new Terminal(System.in, System.out, System.err, environment));
    }

    private static String statusLine(Listener http, String header) throws IOException {
        try (var socket = new Socket(http.url().getHost(), http.url().getPort())) {
            socket.getOutputStream()
                    .write(("GET /ping HTTP/1.1\r\nHost: weir\r\n" + header + "\r\n\r\n").getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }

    private static String ping(ServiceClient client) {
        return client.text(client.get(RequestTarget.of("/ping")));
    }
}
