package weir.deploy.agent;

import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import weir.connectors.command.Installation;
import weir.connectors.spool.CallFiles;
import weir.connectors.spool.Spool;
import weir.connectors.spool.SpoolAgent;
import weir.connectors.spool.SpoolFormat;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.deploy.service.ServiceSettings;

/** Produces what the hook and the relay leave in the spool. */
public final class AgentFeature implements Feature {
    private static final Setting<Optional<Path>> DIR = Setting.path(
                    "spool.dir", "Where weir-hook and the relay leave their files.")
            .defaultShownAs("/var/spool/weir when packaged, else spool in the data directory");
    private static final Setting<List<String>> USERS = Setting.list(
            "spool.users",
            "slurm",
            "Whose files are taken, besides those of root, Weir's own user and the directory's owner.");
    private static final Setting<String> CLUSTER =
            Setting.text("spool.cluster", "cluster", "The cluster of a hook call that does not name one.");
    private static final Setting<Duration> RESCAN =
            Setting.duration("spool.rescan", "5s", "How often to look for files that raised no file event, as on NFS.");

    /** The configured spool, or the default one. */
    public static Path spoolDir(Config config) {
        return config.get(DIR)
                .orElseGet(() -> Installation.isPackaged()
                        ? SpoolDoctor.HOOKS_DEFAULT
                        : config.get(ServiceSettings.DATA_DIR).resolve("spool"))
                .toAbsolutePath()
                .normalize();
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(DIR, USERS, CLUSTER, RESCAN);
    }

    @Override
    public void validate(Config config) {
        if (config.get(RESCAN).toMillis() < 1) {
            throw new ConfigException("spool.rescan: must be above zero");
        }
        if (spoolDir(config).equals(config.get(ServiceSettings.DATA_DIR))) {
            throw new ConfigException("spool.dir: cannot be the data directory, since Weir takes every file out of it");
        }
    }

    @Override
    public void start(Service service) {
        if (!service.has(Role.AGENT)) {
            return;
        }
        Config config = service.config();
        Spool spool = open(spoolDir(config));
        List<SpoolFormat> formats = List.of(new CallFiles(config.get(CLUSTER)), new SegmentFormat(service.clock()));
        var agent = new SpoolAgent(
                spool, Set.copyOf(config.get(USERS)), formats, service.log(), service.clock(), service.metrics());
        service.worker("spool", () -> agent.run(config.get(RESCAN)));

        service.status().add("spool", () -> describe(spool, agent, service.clock()));
        service.status().add("spool trouble", () -> agent.trouble().orElse(null));
        service.status().add("spool last rejected", () -> agent.lastRejection().orElse(null));
        GaugeWithCallback.builder()
                .name("weir_spool_waiting_files")
                .help("Files in the spool")
                .callback(gauge -> Backlog.of(spool, service.clock()).ifPresent(backlog -> gauge.call(backlog.files())))
                .register(service.metrics());
        GaugeWithCallback.builder()
                .name("weir_spool_oldest_age_seconds")
                .help("How long the oldest file in the spool has waited")
                .callback(
                        gauge -> Backlog.of(spool, service.clock()).ifPresent(backlog -> gauge.call(backlog.seconds())))
                .register(service.metrics());

        var relays = new RelayWatch(spoolDir(config), service.clock());
        relays.register(service.metrics());
        service.status().add("relay", relays::status);
    }

    @Override
    public void doctor(Config config, Findings findings) {
        if (config.get(ServiceSettings.ROLES).contains(Role.AGENT)) {
            new SpoolDoctor(spoolDir(config), config.get(USERS), findings).examine(SlurmConf.location(System.getenv()));
            new RelayWatch(spoolDir(config), Clock.systemUTC()).examine(findings);
        }
    }

    private static Spool open(Path dir) {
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

    private static String describe(Spool spool, SpoolAgent agent, Clock clock) {
        String waiting = Backlog.of(spool, clock).map(Backlog::words).orElse("cannot be listed");
        return waiting + " in " + spool.dir() + "; " + agent.produced() + " produced and " + agent.rejected()
                + " rejected since the start";
    }

    private record Backlog(int files, long seconds) {
        /** Empty where the spool cannot be listed, which must not pass for an empty spool. */
        static Optional<Backlog> of(Spool spool, Clock clock) {
            try {
                List<Spool.Entry> files = spool.list();
                long seconds = files.isEmpty()
                        ? 0
                        : Duration.between(files.get(0).modified(), clock.instant())
                                .toSeconds();
                return Optional.of(new Backlog(files.size(), Math.max(seconds, 0)));
            } catch (IOException e) {
                return Optional.empty();
            }
        }

        String words() {
            return files + " waiting" + (seconds == 0 ? "" : " (the oldest for " + seconds + "s)");
        }
    }
}
