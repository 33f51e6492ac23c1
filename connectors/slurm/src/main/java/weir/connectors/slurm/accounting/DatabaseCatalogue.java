package weir.connectors.slurm.accounting;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.connectors.runtime.sql.Database;

/**
 * What a database holds apart from jobs: its tables, as far as they are granted, and the names behind its numbers.
 * These tables are small, and are the only ones read whole.
 */
final class DatabaseCatalogue {
    private static final String JOB_TABLE = "_job_table";
    /** By protocol version. A slurmdbd also serves clusters of releases that are older than any the relay reads. */
    private static final Map<Integer, String> OLDER_RELEASES = Map.of(0x2400, "20.11", 0x2500, "21.08");

    private final Database database;
    private final long readAt;
    private final Set<String> tables = new TreeSet<>();
    private final Map<String, String> tres = new HashMap<>();
    private final Map<String, String> qos = new HashMap<>();
    private final Map<String, Integer> protocols = new HashMap<>();
    private final Set<String> deleted = new TreeSet<>();
    private final Map<String, List<String>> columns = new HashMap<>();

    DatabaseCatalogue(Database database, long now) throws SQLException {
        this.database = database;
        this.readAt = now;
        database.query("SHOW TABLES", row -> tables.add(row.getString(1)));
        if (has("tres_table")) {
            database.query("SELECT id, type, name FROM tres_table", row -> {
                String name = row.getString(3);
                tres.put(row.getString(1), row.getString(2) + (name.isEmpty() ? "" : "/" + name));
            });
        }
        if (has("qos_table")) {
            database.query("SELECT id, name FROM qos_table", row -> qos.put(row.getString(1), row.getString(2)));
        }
        if (has("cluster_table")) {
            database.query("SELECT name, rpc_version, deleted FROM cluster_table", row -> {
                protocols.put(row.getString(1), row.getInt(2) & 0xFF00);
                if (row.getInt(3) != 0) {
                    deleted.add(row.getString(1));
                }
            });
        }
    }

    long readAt() {
        return readAt;
    }

    boolean has(String table) {
        return tables.contains(table);
    }

    List<String> clusters() {
        return tables.stream()
                .filter(table -> table.endsWith(JOB_TABLE))
                .map(table -> table.substring(0, table.length() - JOB_TABLE.length()))
                .filter(cluster -> !deleted.contains(cluster))
                .toList();
    }

    /** As the tables spell it. */
    Optional<String> cluster(String name) {
        return clusters().stream().filter(name::equalsIgnoreCase).findFirst();
    }

    List<String> jobColumns(String cluster) throws SQLException {
        var known = columns.get(cluster);
        if (known == null) {
            known = database.columns(cluster + JOB_TABLE);
            columns.put(cluster, known);
        }
        return known;
    }

    Map<String, String> tres() {
        return tres;
    }

    Map<String, String> qos() {
        return qos;
    }

    @Nullable
    String release(String cluster) {
        int protocol = protocols.getOrDefault(cluster, 0);
        return Release.of(protocol).map(Release::toString).orElse(OLDER_RELEASES.get(protocol));
    }
}
