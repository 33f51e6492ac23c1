package weir.connectors.runtime.command;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Where this copy of Weir keeps things when nobody says otherwise. */
public final class Installation {
    public static final String DEFAULT_LISTEN = "127.0.0.1:8750";
    public static final String TOKEN_FILE = "admin.token";

    private Installation() {}

    public static boolean isPackaged() {
        return Boolean.getBoolean("weir.packaged");
    }

    public static String version() {
        return requireNonNullElse(Installation.class.getPackage().getImplementationVersion(), "development");
    }

    public static Optional<Path> configFile(Map<String, String> environment) {
        String named = environment.getOrDefault("WEIR_CONFIG", "");
        if (!named.isEmpty()) {
            return Optional.of(Path.of(named));
        }
        return Optional.of(Path.of("/etc/weir/weir.yaml")).filter(file -> isPackaged() && Files.exists(file));
    }

    public static Path defaultDataDir(Map<String, String> environment) {
        if (isPackaged()) {
            return Path.of("/var/lib/weir");
        }
        String state = environment.getOrDefault("XDG_STATE_HOME", "");
        String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
        return state.isEmpty() ? Path.of(home, ".local", "state", "weir") : Path.of(state, "weir");
    }
}
