package weir.connectors.accounting;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/** One connection to Slurm's database, opened when it is needed. Nothing but queries is sent. */
final class Database implements AutoCloseable {
    private static final int FETCH_SIZE = 1000;
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    interface RowHandler {
        void accept(ResultSet row) throws SQLException;
    }

    private final SqlAccounting.Settings settings;
    private final AtomicLong statements = new AtomicLong();
    private volatile @Nullable Connection connection;

    Database(SqlAccounting.Settings settings) {
        this.settings = settings;
    }

    static String quote(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    void query(String sql, RowHandler handler) throws SQLException {
        execute(sql, rows -> {
            while (rows.next()) {
                handler.accept(rows);
            }
        });
    }

    List<String> columns(String table) throws SQLException {
        var names = new ArrayList<String>();
        execute("SELECT * FROM " + quote(table) + " LIMIT 0", rows -> {
            for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                names.add(rows.getMetaData().getColumnName(column));
            }
        });
        return names;
    }

    long statements() {
        return statements.get();
    }

    private void execute(String sql, RowHandler result) throws SQLException {
        try (var statement = connect().createStatement()) {
            statement.setFetchSize(FETCH_SIZE);
            statements.incrementAndGet();
            try (var rows = statement.executeQuery(sql)) {
                result.accept(rows);
            }
        }
    }

    private Connection connect() throws SQLException {
        var open = connection;
        if (open == null) {
            var properties = new Properties();
            if (settings.user() != null) {
                properties.setProperty("user", settings.user());
            }
            if (settings.password() != null) {
                properties.setProperty("password", settings.password());
            }
            properties.setProperty("connectTimeout", Long.toString(CONNECT_TIMEOUT.toMillis()));
            properties.setProperty(
                    "socketTimeout", Long.toString(settings.timeout().toMillis()));
            properties.setProperty("allowLocalInfile", "false");
            properties.setProperty("connectionAttributes", "program_name:weir");
            open = new Driver().connect(settings.url(), properties);
            if (open == null) {
                throw new SQLNonTransientConnectionException("the URL does not begin with jdbc:mariadb:");
            }
            connection = open;
        }
        return open;
    }

    /** The next query connects again. */
    @Override
    public void close() {
        var open = connection;
        connection = null;
        try {
            if (open != null) {
                open.close();
            }
        } catch (SQLException alreadyBroken) {
            // There is nothing left to release.
        }
    }
}
