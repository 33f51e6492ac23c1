package weir.deploy.server.service;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.tls.PemTls;
import weir.deploy.api.http.Listener;

class ReloaderTest {
    @TempDir
    Path dir;

    private final Monitoring monitoring = new Monitoring(Clock.systemUTC());

    @Test
    void keysThatNeedARestartKeepTheirValuesAndAreNamedUntilTheyAreBack() {
        Reloader reloader = start("access.operators=root");
        Supplier<List<String>> operators =
                reloader.follow(config -> config.http().operators());

        reloader.reload(() -> read("access.operators=ada", "retention=10d", "shadow=true"));
        assertThat(operators.get()).containsExactly("ada");
        assertThat(reloader.current().service().shadow()).isFalse();
        assertThat(outcome()).endsWith("; a restart is needed for retention, shadow");

        reloader.reload(() -> read("shadow=true"));
        assertThat(operators.get()).containsExactly("root");
        assertThat(outcome()).endsWith("; a restart is needed for shadow");
    }

    @Test
    void loginForANewServerIsNotGivenToTheOldOne() {
        Reloader reloader = start("accounting.url=jdbc:mariadb://old/db", "accounting.password=first");

        reloader.reload(() -> read("accounting.url=jdbc:mariadb://old/db", "accounting.password=second"));
        reloader.reload(() -> read("accounting.url=jdbc:mariadb://new/db", "accounting.password=third"));

        assertThat(reloader.current().accounting().password()).contains("second");
        assertThat(outcome()).endsWith("needed for accounting.password, accounting.url");
    }

    @Test
    void newContentOfAKafkaSecretsFileNeedsARestart() throws IOException {
        Path file = Files.writeString(dir.resolve("jaas"), "first");
        String key = "kafka.properties.sasl.jaas.config-file=" + file;
        Reloader reloader = start(key);

        reloader.reload(() -> read(key));
        assertThat(outcome()).doesNotContain("restart");
        Files.writeString(file, "second");
        reloader.reload(() -> read(key));
        assertThat(outcome()).endsWith("needed for kafka.properties");
    }

    @Test
    void mistakesChangeNothingAndShowUntilAGoodReload() {
        Reloader reloader = start();

        reloader.reload(() -> read("access.operators=ada", "retention=10", "mail.rat=1/s"));
        assertThat(reloader.current().http().operators()).containsExactly("root");
        assertThat(trouble())
                .contains("the old one stays", "retention: ", "did you mean mail.rate")
                .doesNotContain("\n");

        reloader.reload(() -> read("access.operators=ada"));
        assertThat(trouble()).isEmpty();
    }

    @Test
    void certificateIsRenewedButNotHalfway() throws Exception {
        String[] keys = {
            "http.listen=127.0.0.1:0",
            "http.tls.certificate=" + dir.resolve("chain.pem"),
            "http.tls.key=" + dir.resolve("key.pem")
        };
        certify("old");
        certify("new");
        install("old.crt", "chain.pem");
        install("old.key", "key.pem");
        Reloader reloader = start(keys);
        Supplier<List<String>> operators =
                reloader.follow(config -> config.http().operators());
        try (var listener = new Listener(reloader.current().http())) {
            reloader.add(next -> listener.prepareCertificate(next.http()));

            install("new.crt", "chain.pem");
            reloader.reload(() -> read(keys[0], keys[1], keys[2], "access.operators=ada"));
            assertThat(trouble()).contains("http.tls.key", "is not the key of the certificate");
            assertThat(operators.get()).containsExactly("root");
            assertThat(statusTrusting("old.crt", listener)).isEqualTo(200);

            install("new.key", "key.pem");
            reloader.reload(() -> read(keys));
            assertThat(statusTrusting("new.crt", listener)).isEqualTo(200);
            assertThatIOException().isThrownBy(() -> statusTrusting("old.crt", listener));

            reloader.reload(() -> read(keys[0]));
            assertThat(outcome()).endsWith("needed for http.tls.certificate, http.tls.key");
        }
    }

    @Test
    void everyPatternNamesAKey() {
        assertThat(ReloadableKeys.GROUPS.stream()
                        .flatMap(group -> Stream.of(group.keys(), group.unless()))
                        .filter(pattern -> !pattern.isEmpty()))
                .allSatisfy(pattern -> assertThat(Configuration.KEYS)
                        .as(pattern)
                        .anyMatch(setting -> setting.key().matches(pattern)));
    }

    private Reloader start(String... keys) {
        return new Reloader(read(keys), monitoring, Clock.systemUTC());
    }

    private static Configuration read(String... keys) {
        return Configuration.read(null, List.of(keys));
    }

    private String outcome() {
        return String.valueOf(monitoring.statusLines().get("configuration"));
    }

    private String trouble() {
        return monitoring.health().degraded().stream()
                .map(part -> requireNonNull(part.trouble()).cause())
                .collect(joining());
    }

    private void certify(String name) throws Exception {
        String command =
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=%1$s -addext subjectAltName=IP:127.0.0.1 -keyout %1$s.key -out %1$s.crt"
                        .formatted(name);
        Process openssl = new ProcessBuilder(command.split(" ", -1))
                .directory(dir.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).isZero();
    }

    private void install(String from, String to) throws IOException {
        Files.copy(dir.resolve(from), dir.resolve(to), StandardCopyOption.REPLACE_EXISTING);
    }

    private int statusTrusting(String certificate, Listener listener) throws Exception {
        return new WebClient("Weir", Map.of(), PemTls.context(dir.resolve(certificate), null, null))
                .send(WebClient.get(listener.url().resolve("/health/live")), Duration.ofMinutes(2))
                .status();
    }
}
