package weir.connectors.slurm.spool;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.text.Causes;

/** Where the hook and the relay leave their files. */
public record SpoolSettings(Path dir, List<String> users, String cluster, Duration rescan, boolean clusterIsGiven) {
    private static final Setting<Optional<Path>> DIR = Setting.path(
                    "spool.dir", "Where weir-hook and the relay leave their files.")
            .defaultShownAs("/var/spool/weir when packaged, else spool in the data directory");
    private static final Setting<List<String>> USERS = Setting.list(
            "spool.users",
            "slurm",
            "Whose files are taken, besides those of root, Weir's own user and the directory's owner.");
    private static final Setting<String> CLUSTER =
            Setting.text("spool.cluster", "cluster", "The cluster of a hook call that does not name one.");
    private static final Setting<Duration> RESCAN = Setting.aboveZero(
            "spool.rescan", "5s", "How often to look for files that raised no file event, as on NFS.");

    public static final List<Setting<?>> ALL = List.of(DIR, USERS, CLUSTER, RESCAN);

    public static SpoolSettings read(Config config, Path dataDir) {
        Path dir = config.get(DIR)
                .orElse(Installation.isPackaged() ? SpoolDoctor.HOOKS_DEFAULT : dataDir.resolve("spool"))
                .toAbsolutePath()
                .normalize();
        if (dir.equals(dataDir)) {
            throw new ConfigException(DIR, "cannot be the data directory, since Weir takes every file out of it");
        }
        return new SpoolSettings(
                dir,
                config.get(USERS),
                config.get(CLUSTER),
                config.get(RESCAN),
                config.isSet(CLUSTER) && !config.get(CLUSTER).isEmpty());
    }

    /** Makes the directory if it is missing. */
    public Spool open() {
        var spool = new Spool(dir);
        try {
            spool.create();
        } catch (IOException e) {
            throw new ConfigException("spool.dir: cannot create " + dir + ": " + Causes.of(e));
        }
        if (!Files.isReadable(dir) || !Files.isWritable(dir)) {
            throw new ConfigException("spool.dir: " + System.getProperty("user.name") + " cannot read and write " + dir
                    + "; give it Weir's group and mode 2770");
        }
        return spool;
    }
}
