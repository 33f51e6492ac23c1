package weir.connectors.runtime.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.runtime.retry.Rate;

class ConfigTest {
    private static final Setting<Duration> WINDOW = Setting.duration("stats.window", "5s", "");
    private static final Setting<Integer> PORT = Setting.integer("mail.smtp.port", 25, 1, 65_535, "");
    private static final Setting<Rate> RATE = Setting.rate("mail.rate", "10/s", "");
    private static final Setting<Optional<String>> PASSWORD = Setting.secret("accounting.password", "");
    private static final Setting<List<String>> CLUSTERS = Setting.list("accounting.clusters", "");
    private static final Setting<Map<String, String>> KAFKA = Setting.properties("kafka.properties", "");
    private static final Setting<JsonNode> HOOKS = Setting.tree("webhooks", "");
    private static final List<Setting<?>> ALL = List.of(WINDOW, PORT, RATE, PASSWORD, CLUSTERS, KAFKA, HOOKS);

    @TempDir
    Path dir;

    @Test
    void overridesWinOverTheFileAndTheFileOverDefaults() throws IOException {
        Config config = load("stats.window: 1.5m\nmail:\n  smtp: {port: 587}\naccounting:\n", "mail.smtp.port=2525");

        assertThat(config.get(WINDOW)).isEqualTo(Duration.ofSeconds(90));
        assertThat(config.get(PORT)).isEqualTo(2525);
        assertThat(config.get(RATE)).isEqualTo(Rate.perSecond(10));
        assertThat(config.isSet(RATE)).isFalse();
    }

    @Test
    void allMistakesAreReportedTogether() {
        assertThatThrownBy(() -> load(
                        "stats: {window: 5}\nmail: {smpt: {port: 25}, rate: fast}\n", "mail.smtp.port=70000", "oops"))
                .isInstanceOf(ConfigException.class)
                .hasMessage("""
                        the configuration has 5 mistakes:
                          mail.smpt.port: unknown key; did you mean mail.smtp.port?
                          --set oops: write KEY=VALUE
                          stats.window: "5" has no unit; write 5s or 5m
                          mail.smtp.port: "70000" must be at most 65535
                          mail.rate: "fast" is not a rate; write 10/s, 30/m or 1/5s""");
    }

    @Test
    void scalarsStayAsTheyWereTyped() throws IOException {
        Config config = load("\uFEFFaccounting:\r\n  password: 0123\r\n  clusters: [no, 1.10]\r\n");

        assertThat(config.get(PASSWORD)).contains("0123");
        assertThat(config.get(CLUSTERS)).containsExactly("no", "1.10");
    }

    @Test
    void secretsComeFromFiles() throws IOException {
        Path secret = Files.writeString(dir.resolve("secret"), "open sesame \n");

        Config config =
                load("", "accounting.password-file=" + secret, "kafka.properties.ssl.key.password-file=" + secret);

        assertThat(config.get(PASSWORD)).contains("open sesame ");
        assertThat(config.get(KAFKA)).containsExactly(Map.entry("ssl.key.password", "open sesame "));
        assertThatThrownBy(() -> load("", "accounting.password-file=/no/such"))
                .hasMessage("accounting.password-file: cannot read /no/such: no such file or directory");
    }

    @Test
    void freeSubtreesTakeAnyKey() throws IOException {
        Config config = load(
                "kafka:\n  properties:\n    sasl: {mechanism: PLAIN}\nwebhooks:\n  ops: {url: 'http://a', token: abcdefgh}\n",
                "kafka.properties.linger.ms=9",
                "webhooks.ops.url=http://b");

        assertThat(config.get(KAFKA)).isEqualTo(Map.of("sasl.mechanism", "PLAIN", "linger.ms", "9"));
        assertThat(config.get(HOOKS).at("/ops/url").asText()).isEqualTo("http://b");
        assertThat(config.secrets()).containsExactly("abcdefgh");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "accounting:\n  password: \"hunter22\n",
                "accounting:\n\tpassword: hunter22\n",
                "a: 1\na: hunter22\n",
                "a: 1\nb: *hunter22\n"
            })
    void brokenYamlNamesItsLineAndDoesNotQuoteIt(String yaml) {
        assertThatThrownBy(() -> load(yaml))
                .hasMessageMatching(".*weir.yaml: line \\d: .*")
                .hasMessageNotContaining("hunter22");
    }

    private Config load(String yaml, String... overrides) throws IOException {
        return Config.load(ALL, Files.writeString(dir.resolve("weir.yaml"), yaml), List.of(overrides));
    }
}
