package weir.deploy.server.service;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** The keys that a reload applies. Every other takes a restart. */
final class ReloadableKeys {
    /**
     * Both are patterns of keys.
     *
     * @param unless these must be unchanged, so that a login meant for a new server never goes to the old one
     */
    record Group(String keys, String unless) {}

    static final List<Group> GROUPS = List.of(
            new Group("log\\.(level|kafka-level)|http\\.public-url|spool\\.users", ""),
            new Group("access\\.(operators|scraper-tokens|link\\..*)", ""),
            new Group("waste\\.(rules|check-interval|(exempt|cancel|mail)\\..*)", ""),
            new Group("access\\.proxy\\.secret", "access\\.proxy\\.header"),
            new Group("stand-ins\\.trial", ""),
            new Group("advice\\.rules|report\\.mig-nodes|energy\\.carbon-factor", ""),
            new Group("mail\\.(templates|subject|signature|time-zone|allowed-domains)|webhooks|webhook\\.ca-file", ""),
            new Group("mail\\.smtp\\.(user|password|ca-file)", "mail\\.smtp\\.(host|port|tls)"),
            new Group("(accounting|writeback)\\.(user|password)", "(accounting|writeback)\\.url"),
            new Group("writeback\\.tables\\.(user|password)", "writeback\\.tables\\.url"),
            new Group("prometheus\\.(bearer-token|user|password|headers|tls\\..*)", "prometheus\\.url"),
            new Group("influx\\.(user|password|token)", "influx\\.url"));

    private static final Group SERVER_TLS = new Group("http\\.tls\\..*", "");
    private static final Group REGISTRY =
            new Group("schema-registry\\.(user|password|ca-file)", "schema-registry\\.url");

    private ReloadableKeys() {}

    static Predicate<String> between(Configuration running, Configuration wanted) {
        var groups = new ArrayList<>(GROUPS);
        // A certificate can be replaced, but TLS not turned on or off.
        if (running.http().tlsKey().isPresent() == wanted.http().tlsKey().isPresent()) {
            groups.add(SERVER_TLS);
        }
        // A site's serializers are given their login once.
        if (running.registry().serializer().isEmpty()) {
            groups.add(REGISTRY);
        }
        Set<String> changed = running.source().changedIn(wanted.source());
        groups.removeIf(group -> changed.stream().anyMatch(key -> key.matches(group.unless())));
        return key -> groups.stream().anyMatch(group -> key.matches(group.keys()));
    }
}
