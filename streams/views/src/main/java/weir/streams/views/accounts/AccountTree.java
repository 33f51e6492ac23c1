package weir.streams.views.accounts;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import weir.connectors.runtime.log.FactType;

/**
 * The accounts of one cluster, and who coordinates them.
 *
 * @param parents by account; the root has none
 * @param coordinators by user, the accounts to which Slurm appointed them, without those below
 * @param knowsCoordinators false if they could not be read, and none are listed
 */
public record AccountTree(
        Map<String, String> parents, ImmutableSetMultimap<String, String> coordinators, boolean knowsCoordinators) {
    public static final AccountTree UNKNOWN = new AccountTree(Map.of(), ImmutableSetMultimap.of(), false);

    /** How it is kept in the log. */
    public static final FactType<AccountTree> FACT =
            new FactType<>("accounts", AccountTree::decode, AccountTree::encode);

    private static final String ROOT = "root";
    private static final String CHILDREN_OF = "children:";
    private static final String COORDINATED_BY = "coordinator:";
    private static final String NO_COORDINATORS = "coordinators-unknown";

    public AccountTree {
        parents = Map.copyOf(parents);
    }

    public AccountTree(Map<String, String> parents, ImmutableSetMultimap<String, String> coordinators) {
        this(parents, coordinators, true);
    }

    /** The account, its parent, and so on up to the root. */
    public List<String> lineage(String account) {
        var lineage = new ArrayList<String>();
        // A damaged table can hold a circle.
        for (String next = account; next != null && !lineage.contains(next); next = parents.get(next)) {
            lineage.add(next);
        }
        return lineage;
    }

    /** Whether the account is one of these, or lies below one. */
    public boolean isWithin(String account, Set<String> tops) {
        return !tops.isEmpty() && lineage(account).stream().anyMatch(tops::contains);
    }

    /** Slurm appoints a coordinator for all clusters, of which some may not have the account. */
    public boolean isCoordinatedBy(String user, String account) {
        return (parents.containsKey(account) || account.equals(ROOT)) && isWithin(account, coordinators.get(user));
    }

    public AccountTree withoutCoordinators() {
        return new AccountTree(parents, ImmutableSetMultimap.of(), false);
    }

    /** Each account is named about once, so that a large tree fits one record. Slurm's names hold no comma. */
    private Map<String, String> encode() {
        var lists = new TreeMap<String, StringJoiner>();
        new TreeMap<>(parents)
                .forEach((account, parent) -> lists.computeIfAbsent(CHILDREN_OF + parent, key -> new StringJoiner(","))
                        .add(account));
        coordinators.forEach(
                (user, account) -> lists.computeIfAbsent(COORDINATED_BY + user, key -> new StringJoiner(","))
                        .add(account));
        var stored = new TreeMap<String, String>(Maps.transformValues(lists, String::valueOf));
        if (!knowsCoordinators) {
            stored.put(NO_COORDINATORS, "");
        }
        return stored;
    }

    private static AccountTree decode(Map<String, String> stored) {
        var parents = new HashMap<String, String>();
        var coordinators = ImmutableSetMultimap.<String, String>builder();
        stored.forEach((key, list) -> {
            List<String> accounts = List.of(list.split(",", -1));
            if (key.startsWith(CHILDREN_OF)) {
                String parent = key.substring(CHILDREN_OF.length());
                accounts.forEach(account -> parents.put(account, parent));
            } else if (key.startsWith(COORDINATED_BY)) {
                coordinators.putAll(key.substring(COORDINATED_BY.length()), accounts);
            }
        });
        return new AccountTree(parents, coordinators.build(), !stored.containsKey(NO_COORDINATORS));
    }
}
