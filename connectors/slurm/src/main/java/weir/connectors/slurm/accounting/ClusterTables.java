package weir.connectors.slurm.accounting;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableSetMultimap;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weir.connectors.runtime.sql.Database;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.nodes.NodeState;

/** The queries on the tables of accounts, coordinators and events. */
record ClusterTables(Database database, DatabaseCatalogue catalogue, SqlAccounting.Owners owners) {
    private static final String COORDINATORS = "acct_coord_table";

    /** From 24.05, this flag of an account's association makes all its users coordinators. */
    private static final long USERS_ARE_COORDINATORS = 1 << 16;

    private static final long NO_UID = 0xFFFFFFFEL;

    Map<String, AccountTree> accountTrees() throws SQLException {
        var appointed = ImmutableSetMultimap.<String, String>builder();
        if (catalogue.has(COORDINATORS)) {
            database.query(
                    "SELECT user, acct FROM " + COORDINATORS + " WHERE deleted = 0",
                    row -> appointed.put(row.getString(1), row.getString(2)));
        }
        var trees = new TreeMap<String, AccountTree>();
        for (String cluster : catalogue.clusters()) {
            if (catalogue.has(cluster + "_assoc_table")) {
                AccountTree tree = tree(cluster + "_assoc_table", appointed.build());
                trees.put(cluster, catalogue.has(COORDINATORS) ? tree : tree.withoutCoordinators());
            }
        }
        return trees;
    }

    private AccountTree tree(String table, ImmutableSetMultimap<String, String> appointed) throws SQLException {
        String flags = database.columns(table).contains("flags") ? "IF(deleted = 0, flags, 0)" : "0";
        var parents = new HashMap<String, String>();
        var flagged = new ArrayList<String>();
        database.query(
                "SELECT acct, parent_acct, " + flags + " FROM " + Database.quote(table) + " WHERE user = ''", row -> {
                    if (!row.getString(2).isEmpty()) {
                        parents.put(row.getString(1), row.getString(2));
                    }
                    if ((row.getLong(3) & USERS_ARE_COORDINATORS) != 0) {
                        flagged.add(row.getString(1));
                    }
                });
        var coordinators = ImmutableSetMultimap.<String, String>builder().putAll(appointed);
        if (!flagged.isEmpty()) {
            database.query(
                    "SELECT DISTINCT user, acct FROM " + Database.quote(table)
                            + " WHERE user != '' AND deleted = 0 AND acct IN (" + Database.marks(flagged.size()) + ")",
                    flagged,
                    row -> coordinators.put(row.getString(1), row.getString(2)));
        }
        return new AccountTree(parents, coordinators.build(), true);
    }

    List<NodeEvent> nodeEvents(String name, long since) throws SQLException, AccountingException {
        String table = catalogue.cluster(name).orElse(name) + "_event_table";
        if (!catalogue.has(table)) {
            throw AccountingException.refusal(
                    "the database does not show " + table + "; GRANT SELECT on it to accounting.user");
        }
        var events = new ArrayList<NodeEvent>();
        database.query(
                "SELECT node_name, time_start, time_end, state, reason, reason_uid FROM " + Database.quote(table)
                        + " WHERE node_name != '' AND (time_end = 0 OR time_end >= " + since + ")",
                row -> {
                    long end = row.getLong(3);
                    long uid = row.getLong(6);
                    events.add(new NodeEvent(
                            name,
                            row.getString(1),
                            row.getLong(2),
                            end == 0 ? null : Long.valueOf(end),
                            NodeState.ofCode(row.getLong(4)).toString(),
                            Strings.emptyToNull(row.getString(5)),
                            uid >= NO_UID ? null : requireNonNullElse(owners.user(uid), Long.toString(uid)),
                            false));
                });
        return events;
    }
}
