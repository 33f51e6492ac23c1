package weir.connectors.slurm;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;

/** Where Slurm's commands are. One key says it for accounting, the poll and write-back. */
public final class SlurmPrograms {
    public static final Setting<Optional<Path>> BIN_DIR = Setting.path(
            "slurm.bin-dir",
            "Where Slurm's commands are, such as `/opt/slurm/bin`. With it, accounting and the poll are on whatever the service's `PATH` is.");
    public static final List<Setting<?>> ALL = List.of(BIN_DIR);

    private SlurmPrograms() {}

    /** The program that its own key names, else that of its usual name in the directory or on the path. */
    public static String program(Config config, Setting<String> key) {
        String name = config.get(key);
        return config.get(BIN_DIR)
                .filter(directory -> !config.isSet(key))
                .map(directory -> directory.resolve(name).toString())
                .orElse(name);
    }
}
