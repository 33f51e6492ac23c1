package weir.streams.views.accounts;

import com.google.common.collect.ImmutableSetMultimap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The accounts of one cluster, and who coordinates them.
 *
 * @param parents by account; the root has none
 * @param coordinators by user, the accounts to which Slurm appointed them, without those below
 */
public record AccountTree(Map<String, String> parents, ImmutableSetMultimap<String, String> coordinators) {
    public static final AccountTree UNKNOWN = new AccountTree(Map.of(), ImmutableSetMultimap.of());

    public AccountTree {
        parents = Map.copyOf(parents);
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

    public boolean isCoordinatedBy(String user, String account) {
        return isWithin(account, coordinators.get(user));
    }
}
