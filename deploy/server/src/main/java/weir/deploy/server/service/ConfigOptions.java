package weir.deploy.server.service;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.command.Terminal;

/** The options of commands that read the service's configuration. */
public final class ConfigOptions {
    private final Terminal terminal;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The YAML configuration. Default: $WEIR_CONFIG, else /etc/weir/weir.yaml when packaged.")
    private @Nullable Path file;

    @Option(names = "--data-dir", paramLabel = "DIR", description = "Where Weir keeps its data.")
    private @Nullable String dataDir;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "Overrides one key of the configuration. Repeatable.")
    private List<String> overrides = new ArrayList<>();

    public ConfigOptions(Terminal terminal) {
        this.terminal = terminal;
    }

    public Configuration load(String... moreOverrides) {
        var all = new ArrayList<>(overrides);
        if (dataDir != null) {
            all.add(ServiceSettings.DATA_DIR.key() + "=" + dataDir);
        }
        all.addAll(List.of(moreOverrides));
        return Configuration.read(
                file != null
                        ? file
                        : Installation.configFile(terminal.environment()).orElse(null),
                all);
    }
}
