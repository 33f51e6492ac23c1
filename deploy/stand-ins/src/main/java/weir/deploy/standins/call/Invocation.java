package weir.deploy.standins.call;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.Caller;

/**
 * One call of a stand-in.
 *
 * @param arguments without the command's name
 * @param environment those of the variables that deploy/stand-ins sends which are set, even if to nothing
 * @param hostZone the name of the zone that /etc/localtime stands for on the caller's host, if known
 * @param atTerminal whether standard output is a terminal
 * @param caller for a caller known by MUNGE, also has the user and uid where Weir's own rules show every job
 * @param cluster the cluster that the real command would ask without {@code -M}
 * @param received when the call reached Weir, by Weir's clock
 */
public record Invocation(
        List<String> arguments,
        Map<String, String> environment,
        @Nullable String hostZone,
        boolean atTerminal,
        Caller caller,
        String cluster,
        Instant received) {
    private static final Set<String> ZONES = Set.copyOf(ZoneId.getAvailableZoneIds());

    public Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name));
    }

    /**
     * The zone in which the real command would read and print times. Ask only if the answer depends on it.
     *
     * @throws HandOver unless it has a name from the time zone database
     */
    public ZoneId zone() {
        String name = environment.getOrDefault("TZ", ":/etc/localtime").replaceFirst("^:", "");
        if (name.equals("/etc/localtime")) {
            name = hostZone == null ? name : hostZone;
        }
        name = name.replaceFirst("^.*/zoneinfo/(posix/)?", "");
        if (name.isEmpty() || name.equals("UTC0")) {
            return ZoneId.of("UTC");
        }
        if (!ZONES.contains(name)) {
            throw new HandOver(Reason.ENVIRONMENT, "the time zone '" + name + "' is not known by name");
        }
        return ZoneId.of(name);
    }
}
