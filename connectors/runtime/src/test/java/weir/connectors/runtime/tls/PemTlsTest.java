package weir.connectors.runtime.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.runtime.http.WebClient;

class PemTlsTest {
    private static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(strings = {EC, "rsa:2048"})
    void serverIsTrustedOnlyByClientsThatAreGivenItsAuthority(String algorithm) throws Exception {
        Path certificate = certificate(algorithm);
        var server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(PemTls.context(null, certificate, dir.resolve("key.pem"))));
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        try {
            var request = WebClient.get(
                    URI.create("https://127.0.0.1:" + server.getAddress().getPort()));
            var trusting = new WebClient("the server", Map.of(), PemTls.context(certificate, null, null));

            assertThat(trusting.send(request, PATIENCE).status()).isEqualTo(204);
            assertThatIOException()
                    .isThrownBy(() -> new WebClient("the server", Map.of(), null).send(request, PATIENCE))
                    .withMessageContainingAll("cannot reach the server", "certification path");
        } finally {
            server.stop(0);
        }
    }

    @Test
    void fileOfTheWrongKindIsNamed() throws Exception {
        Path certificate = certificate(EC);
        Path key = dir.resolve("key.pem");
        Path empty = Files.createFile(dir.resolve("empty.pem"));

        assertThatThrownBy(() -> PemTls.trusting(empty)).hasMessage(empty + " holds no certificate");
        assertThatThrownBy(() -> PemTls.trusting(key)).hasMessage(key + " is not a PEM certificate");
        assertThatThrownBy(() -> PemTls.context(null, certificate, empty))
                .hasMessageStartingWith(empty + " holds no unencrypted PKCS #8 key");
    }

    private Path certificate(String algorithm) throws Exception {
        String command = "openssl req -x509 -newkey " + algorithm
                + " -nodes -subj /CN=weir -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem";
        Process openssl = new ProcessBuilder(command.split(" ", -1))
                .directory(dir.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).isZero();
        return dir.resolve("certificate.pem");
    }
}
