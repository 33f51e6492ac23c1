package weir.deploy.server.service;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;

/** The keys that concern the whole service. */
public record ServiceSettings(
        Path dataDir,
        Set<ServiceRole> roles,
        boolean shadow,
        Duration retention,
        long diskReserve,
        String logLevel,
        String kafkaLogLevel) {
    public static final Setting<Path> DATA_DIR = Setting.path(
                    "data-dir",
                    "Holds the embedded broker's log, state, indexes and the admin token. Same as `--data-dir`.")
            .map(given -> given.orElseGet(() -> Installation.defaultDataDir(System.getenv()))
                    .toAbsolutePath()
                    .normalize())
            .defaultShownAs("/var/lib/weir when packaged, else ~/.local/state/weir");

    private static final Setting<Set<ServiceRole>> ROLES = Setting.list(
                    "roles",
                    "agent,processor,workers,api",
                    "Which [parts of Weir](operations.md#several-hosts) this process runs. Same as `--roles`.")
            .map(ServiceSettings::parseRoles);

    private static final Setting<Boolean> SHADOW = Setting.flag(
            "shadow",
            false,
            "Send no mail or webhook, write nothing back, cancel no job. `weir why` shows what would have been done.");

    private static final Setting<Duration> RETENTION =
            Setting.aboveZero("retention", "400d", "How long a run is kept after Weir last heard of it.");

    private static final Setting<Long> DISK_RESERVE = Setting.size(
            "disk.reserve",
            "64MiB",
            "With less than this free in the data directory, Weir stops cleanly and does not start.");

    private static final Setting<String> LOG_LEVEL = Setting.choice(
            "log.level", "info", List.of("error", "warn", "info", "debug"), "How much Weir logs, on standard error.");

    private static final Setting<String> KAFKA_LOG_LEVEL = Setting.choice(
            "log.kafka-level",
            "error",
            List.of("error", "warn", "info", "debug"),
            "How much Kafka's clients and the embedded broker log.");

    public static final List<Setting<?>> ALL =
            List.of(DATA_DIR, ROLES, SHADOW, RETENTION, DISK_RESERVE, LOG_LEVEL, KAFKA_LOG_LEVEL);

    public static ServiceSettings read(Config config) {
        return new ServiceSettings(
                config.get(DATA_DIR),
                config.get(ROLES),
                config.get(SHADOW),
                config.get(RETENTION),
                config.get(DISK_RESERVE),
                config.get(LOG_LEVEL),
                config.get(KAFKA_LOG_LEVEL));
    }

    private static Set<ServiceRole> parseRoles(List<String> names) {
        List<String> known =
                Arrays.stream(ServiceRole.values()).map(ServiceRole::toString).toList();
        if (names.isEmpty()) {
            throw new IllegalArgumentException("name at least one of " + String.join(", ", known));
        }
        Set<ServiceRole> roles = EnumSet.noneOf(ServiceRole.class);
        names.forEach(name -> roles.add(ServiceRole.values()[known.indexOf(Values.choice(name, known))]));
        return roles;
    }
}
