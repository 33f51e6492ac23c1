package weir.connectors.runtime.host;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This host's users or groups by number. It asks {@code getent}, since at most sites they are not in /etc. */
public final class HostAccounts {
    private static final Logger logger = LoggerFactory.getLogger(HostAccounts.class);
    private static final Duration KNOWN_FOR = Duration.ofHours(1);
    private static final Duration UNKNOWN_FOR = Duration.ofMinutes(1);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);

    private final String database;
    private final Clock clock;
    private final Map<String, Instant> askAgainAt = new HashMap<>();

    /** @param database passwd or group */
    public HostAccounts(String database, Clock clock) {
        this.database = database;
        this.clock = clock;
    }

    /** The names of those ids that have not been asked about lately. */
    public Map<String, String> news(Set<String> ids) {
        var now = clock.instant();
        var due = ids.stream()
                .filter(id -> !now.isBefore(askAgainAt.getOrDefault(id, Instant.MIN)))
                .toList();
        Map<String, String> names = due.isEmpty() ? Map.of() : ask(due);
        due.forEach(id -> askAgainAt.put(id, now.plus(names.containsKey(id) ? KNOWN_FOR : UNKNOWN_FOR)));
        return names;
    }

    private Map<String, String> ask(List<String> ids) {
        var names = new HashMap<String, String>();
        entries(database, ids).forEach(fields -> names.put(fields[2], fields[0]));
        return names;
    }

    /** For each of these names or ids that the host knows: its name, password, id and the rest of its line. */
    public static List<String[]> entries(String database, List<String> keys) {
        var command = new ArrayList<>(List.of("getent", database));
        command.addAll(keys);
        try (var child = ChildProcess.start(new ProcessBuilder(command))) {
            // A directory server that hangs must not hold up the spool. An unknown id gives status 2, and no line.
            child.awaitUninterruptibly(LONGEST_WAIT);
            return child.reader()
                    .lines()
                    .map(line -> line.split(":", 4))
                    .filter(fields -> fields.length == 4)
                    .toList();
        } catch (IOException e) {
            logger.warn("Cannot look up names with getent {}: {}", database, e.getMessage());
            return List.of();
        }
    }
}
