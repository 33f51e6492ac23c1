package weir.deploy.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.connectors.accounting.SqlAccounting;

/** The names of users and groups on this host. Slurm's tables hold no group's name. */
final class HostOwners implements SqlAccounting.Owners {
    private final Cache<List<String>, Optional<String>> names;

    HostOwners(Clock clock) {
        names = Caffeine.newBuilder()
                .ticker(() -> clock.millis() * 1_000_000)
                .expireAfterWrite(Duration.ofHours(1))
                .build();
    }

    @Override
    public @Nullable String user(long uid) {
        return name("passwd", uid);
    }

    @Override
    public @Nullable String group(long gid) {
        return name("group", gid);
    }

    private @Nullable String name(String database, long id) {
        return names.get(List.of("timeout", "5", "getent", database, Long.toString(id)), HostOwners::ask)
                .orElse(null);
    }

    private static Optional<String> ask(List<String> command) {
        try (var lines = new ProcessBuilder(command).start().inputReader(UTF_8)) {
            return Optional.ofNullable(lines.readLine()).map(line -> line.split(":", 2)[0]);
        } catch (IOException noGetent) {
            return Optional.empty();
        }
    }
}
