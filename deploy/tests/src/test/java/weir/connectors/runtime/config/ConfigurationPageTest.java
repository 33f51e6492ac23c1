package weir.connectors.runtime.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.deploy.server.service.Configuration;
import weir.schemas.testing.Checkout;

/** docs/configuration.md is made from the settings. With WEIR_RECORD=1 this test writes it anew. */
class ConfigurationPageTest {
    private static final String INTRODUCTION = """
            # Configuration

            <!-- Made from the Setting declarations: WEIR_RECORD=1 deploy/bin/test -Dtest=ConfigurationPageTest -DskipITs -->

            `weir run` and `weir doctor` read the YAML file that `--config` names, else `$WEIR_CONFIG`, else, when
            packaged, `/etc/weir/weir.yaml`. Keys may be nested or dotted. `--set KEY=VALUE` overrides the file. A change
            takes a [reload or a restart](operations.md#reloading).

            ```yaml
            mail:
              smtp: {host: smtp.example.org, port: 587}
            accounting.password-file: /etc/weir/db-password
            ```

            An unknown key or a bad value stops the start with exit code 2. All mistakes are reported together.

            | Type | Written as |
            |---|---|
            | duration | A number with `ms`, `s`, `m`, `h`, `d` or `w` |
            | rate | `10/s`, `30/m` or `1/5s` |
            | size | `512KiB`, `64MiB` or `2GiB` |
            | list | A YAML list, or values with commas between them |
            | secret | The value itself, or a file that holds it under `KEY-file` |
            | map, tree | Further keys of your own below this one |
            """;

    @Test
    void pageIsCurrent() throws IOException {
        Path page = Checkout.path("docs").resolve("configuration.md");
        if (System.getenv("WEIR_RECORD") != null) {
            Files.writeString(page, render());
        }

        assertThat(Files.readString(page))
                .as("the page; its third line says how to make it again")
                .isEqualTo(render());
    }

    private static String render() {
        var sections = new TreeMap<String, Map<String, Setting<?>>>();
        for (Setting<?> setting : Configuration.KEYS) {
            String section = setting.key().contains(".")
                    ? setting.key().substring(0, setting.key().indexOf('.'))
                    : "General";
            sections.computeIfAbsent(section, name -> new LinkedHashMap<>()).putIfAbsent(setting.key(), setting);
        }
        var page = new StringBuilder(INTRODUCTION);
        sections.forEach((name, settings) -> {
            page.append("\n## ").append(name).append("\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n");
            settings.values().forEach(setting -> page.append(row(setting)));
        });
        return page.toString();
    }

    private static String row(Setting<?> setting) {
        String shown = setting.defaultText();
        return Stream.of(
                        "`" + setting.key() + "`",
                        setting.type(),
                        shown.isEmpty() || shown.contains(" ") ? shown : "`" + shown + "`",
                        setting.help())
                .map(cell -> cell.replace("|", "\\|").replace('\n', ' '))
                .collect(joining(" | ", "| ", " |\n"));
    }
}
