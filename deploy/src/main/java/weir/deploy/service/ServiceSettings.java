package weir.deploy.service;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import weir.connectors.command.Installation;
import weir.deploy.config.Setting;
import weir.deploy.config.Values;

/** The keys that concern the whole service. */
public final class ServiceSettings {
    public static final Setting<Path> DATA_DIR = Setting.path(
                    "data-dir",
                    "Holds the embedded broker's log, state, indexes and the admin token. Same as `--data-dir`.")
            .map(given -> given.orElseGet(() -> Installation.defaultDataDir(System.getenv()))
                    .toAbsolutePath()
                    .normalize())
            .defaultShownAs("/var/lib/weir when packaged, else ~/.local/state/weir");

    public static final Setting<Set<Role>> ROLES = Setting.list(
                    "roles",
                    "agent,processor,workers,api",
                    "The shares of the work that this process does. Same as `--roles`.")
            .map(ServiceSettings::roles);

    public static final Setting<Boolean> SHADOW = Setting.flag(
            "shadow", false, "Mail, post and write back nothing; `weir why` shows what would have been done.");

    public static final Setting<Duration> RETENTION = Setting.duration(
                    "retention", "400d", "How long a run is kept after Weir last heard of it.")
            .map(ServiceSettings::aboveZero);

    public static final Setting<Long> DISK_RESERVE = Setting.size(
            "disk.reserve",
            "64MiB",
            "With less than this free in the data directory, Weir stops cleanly and does not start.");

    public static final Setting<String> LOG_LEVEL = Setting.choice(
            "log.level", "info", List.of("error", "warn", "info", "debug"), "How much Weir logs, on standard error.");

    public static final Setting<String> KAFKA_LOG_LEVEL = Setting.choice(
            "log.kafka-level",
            "error",
            List.of("error", "warn", "info", "debug"),
            "How much Kafka's clients and the embedded broker log.");

    static final List<Setting<?>> ALL =
            List.of(DATA_DIR, ROLES, SHADOW, RETENTION, DISK_RESERVE, LOG_LEVEL, KAFKA_LOG_LEVEL);

    private ServiceSettings() {}

    private static Set<Role> roles(List<String> names) {
        List<String> known = Arrays.stream(Role.values()).map(Role::toString).toList();
        if (names.isEmpty()) {
            throw new IllegalArgumentException("name at least one of " + String.join(", ", known));
        }
        Set<Role> roles = EnumSet.noneOf(Role.class);
        names.forEach(name -> roles.add(Role.values()[known.indexOf(Values.choice(name, known))]));
        return roles;
    }

    private static Duration aboveZero(Duration duration) {
        if (duration.isZero()) {
            throw new IllegalArgumentException("must be above zero");
        }
        return duration;
    }
}
