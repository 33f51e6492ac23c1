package weir.streams.views.accounts;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The latest account tree of every cluster, in memory. Thread-safe. */
public final class AccountTrees {
    private final Map<String, AccountTree> byCluster = new ConcurrentHashMap<>();

    public AccountTree of(String cluster) {
        return byCluster.getOrDefault(cluster, AccountTree.UNKNOWN);
    }

    public boolean knows(String cluster) {
        return byCluster.containsKey(cluster);
    }

    public Set<String> clusters() {
        return Set.copyOf(byCluster.keySet());
    }

    public void put(String cluster, AccountTree tree) {
        byCluster.put(cluster, tree);
    }

    /** Whether the user coordinates an account on any cluster. */
    public boolean isCoordinator(String user) {
        return byCluster.values().stream().anyMatch(tree -> tree.coordinators().containsKey(user));
    }
}
