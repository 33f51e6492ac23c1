package weir.connectors.slurm.accounting.worker;

import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.host.HostAccounts;
import weir.connectors.slurm.accounting.SqlAccounting;

/** The names of users and groups on this host. Slurm's tables hold no group's name. */
final class HostOwners implements SqlAccounting.Owners {
    private final HostAccounts passwd;
    private final HostAccounts group;
    private final Map<String, String> users = new HashMap<>();
    private final Map<String, String> groups = new HashMap<>();

    HostOwners(Clock clock) {
        passwd = new HostAccounts("passwd", clock);
        group = new HostAccounts("group", clock);
    }

    @Override
    public @Nullable String user(long uid) {
        return name(uid, passwd, users);
    }

    @Override
    public @Nullable String group(long gid) {
        return name(gid, group, groups);
    }

    private static @Nullable String name(long number, HostAccounts accounts, Map<String, String> known) {
        String id = Long.toString(number);
        known.putAll(accounts.news(Set.of(id)));
        return known.get(id);
    }
}
