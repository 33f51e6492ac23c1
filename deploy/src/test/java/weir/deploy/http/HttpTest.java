package weir.deploy.http;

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
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.command.Terminal;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.Target;
import weir.deploy.config.Config;
import weir.deploy.testing.Shell;

/** The server on its own, without a broker. */
class HttpTest {
    private static final String TOKEN = "the-admin-token";
    private static final Caller.Link JOB = new Caller.Link("lab/a", 7, "ada");

    @TempDir
    Path dir;

    @Test
    void commandsReachAnHttpsServiceWhoseAuthorityTheyAreGiven() {
        Path key = dir.resolve("key.pem");
        Path certificate = dir.resolve("certificate.pem");
        Shell.run(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "ec",
                        "-pkeyopt",
                        "ec_paramgen_curve:P-256",
                        "-nodes",
                        "-subj",
                        "/CN=weir",
                        "-addext",
                        "subjectAltName=IP:127.0.0.1",
                        "-keyout",
                        key.toString(),
                        "-out",
                        certificate.toString())
                .checked();
        try (Http http = serve("http.tls.certificate=" + certificate, "http.tls.key=" + key)) {
            assertThat(http.url()).hasScheme("https");
            assertThat(client(http, Map.of("WEIR_CA_FILE", certificate.toString()))
                            .getText(Target.of("/ping")))
                    .isEqualTo("pong");
            assertThatThrownBy(() -> client(http, Map.of()).getText(Target.of("/ping")))
                    .hasMessageContaining("WEIR_CA_FILE");
        }
        assertThatThrownBy(() -> serve("http.tls.certificate=" + certificate, "http.tls.key=" + certificate))
                .hasMessageContaining("http.tls.key: cannot use");
    }

    @Test
    void callerBeyondTheRateIsRefusedButNotTheAdministrator() throws IOException {
        try (Http http = serve("http.rate=1/h")) {
            ServiceClient client = client(
                    http,
                    Map.of(
                            "WEIR_TOKEN_FILE",
                            Files.writeString(dir.resolve("token"), TOKEN).toString()));
            IntStream.range(0, 20).forEach(request -> client.getText(Target.of("/ping")));

            assertThatThrownBy(() -> client.getText(Target.of("/ping")))
                    .hasMessage("too many requests; the limit is 1/h");
            assertThat(client.text(client.adminGet(Target.of("/ping")))).isEqualTo("pong");
        }
    }

    @Test
    void oversizedRequestIsRefusedBeforeItIsSent() throws IOException {
        try (Http http = serve()) {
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

    private static Http serve(String... settings) {
        var overrides = new ArrayList<>(List.of(settings));
        overrides.add("http.listen=127.0.0.1:0");
        Config config = Config.load(HttpSettings.ALL, null, overrides);
        Http http = Http.listen(config, new Gate(config, Clock.systemUTC(), TOKEN));
        http.get("/ping", request -> request.result("pong"));
        http.open(List::of);
        return http;
    }

    private static ServiceClient client(Http http, Map<String, String> variables) {
        var environment = new HashMap<>(variables);
        environment.put("WEIR_URL", http.url().toString());
        return new ServiceClient(new Terminal(System.in, System.out, System.err, environment));
    }

    private static String statusLine(Http http, String header) throws IOException {
        try (var socket = new Socket(http.url().getHost(), http.url().getPort())) {
            socket.getOutputStream()
                    .write(("GET /ping HTTP/1.1\r\nHost: weir\r\n" + header + "\r\n\r\n").getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }
}
