package weir.connectors.runtime.sql;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.Driver;
import org.mariadb.jdbc.export.SslMode;
import weir.connectors.runtime.status.Findings;

/** One connection to MariaDB or MySQL, opened when it is first needed and again after it was closed. */
public final class Database implements AutoCloseable {
    public static final int NO_SUCH_TABLE = 1146;
    public static final int TABLE_DENIED = 1142;

    private static final String MYSQL_LOGIN =
            "MySQL's default login, caching_sha2_password, needs TLS or the server's RSA key. Add ?sslMode=verify-ca&serverSslCert=FILE to the URL, with a copy of the server's ca.pem, or ?serverRsaPublicKeyFile=FILE, with a copy of its public_key.pem";
    private static final int FETCH_SIZE = 1000;
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    public interface RowHandler {
        void accept(ResultSet row) throws SQLException;
    }

    private final String url;
    private final Properties properties = new Properties();
    private final AtomicLong statements = new AtomicLong();
    private volatile @Nullable Connection connection;

    public Database(String url, @Nullable String user, @Nullable String password) {
        this(url, user, password, Duration.ofMinutes(1));
    }

    /** @param timeout for one statement */
    public Database(String url, @Nullable String user, @Nullable String password, Duration timeout) {
        // The one driver serves MySQL too, under its own scheme.
        this.url = url.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        if (user != null) {
            properties.setProperty("user", user);
        }
        if (password != null) {
            properties.setProperty("password", password);
        }
        properties.setProperty("connectTimeout", Long.toString(CONNECT_TIMEOUT.toMillis()));
        properties.setProperty("socketTimeout", Long.toString(timeout.toMillis()));
        properties.setProperty("allowLocalInfile", "false");
        properties.setProperty("connectionAttributes", "program_name:weir");
    }

    /** For the next connection. Any thread may call it. */
    public void useLogin(Optional<String> user, Optional<String> password) {
        properties.compute("user", (name, old) -> user.orElse(null));
        properties.compute("password", (name, old) -> password.orElse(null));
    }

    /** Such as ?,?,? for three. */
    public static String marks(int count) {
        return String.join(",", Collections.nCopies(count, "?"));
    }

    public static String quote(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    public void query(String sql, RowHandler handler) throws SQLException {
        execute(sql, rows -> {
            while (rows.next()) {
                handler.accept(rows);
            }
        });
    }

    public void query(String sql, List<?> values, RowHandler handler) throws SQLException {
        try (var statement = prepare(sql, values);
                var rows = statement.executeQuery()) {
            while (rows.next()) {
                handler.accept(rows);
            }
        }
    }

    public List<String> columns(String table) throws SQLException {
        var names = new ArrayList<String>();
        execute("SELECT * FROM " + quote(table) + " LIMIT 0", rows -> {
            for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                names.add(rows.getMetaData().getColumnName(column));
            }
        });
        return names;
    }

    private PreparedStatement prepare(String sql, List<?> values) throws SQLException {
        PreparedStatement statement = connection().prepareStatement(sql);
        statements.incrementAndGet();
        for (int at = 0; at < values.size(); at++) {
            statement.setObject(at + 1, values.get(at));
        }
        return statement;
    }

    public int update(String sql, List<?> values) throws SQLException {
        try (var statement = prepare(sql, values)) {
            return statement.executeUpdate();
        }
    }

    public long statements() {
        return statements.get();
    }

    private void execute(String sql, RowHandler result) throws SQLException {
        try (var statement = connection().createStatement()) {
            statement.setFetchSize(FETCH_SIZE);
            statements.incrementAndGet();
            try (var rows = statement.executeQuery(sql)) {
                result.accept(rows);
            }
        }
    }

    public Connection connection() throws SQLException {
        var open = connection;
        if (open == null) {
            open = connect();
            if (open == null) {
                throw new SQLNonTransientConnectionException("the URL does not begin with jdbc:mariadb:");
            }
            connection = open;
        }
        return open;
    }

    /** Warns of a login that works only while MySQL has it in its cache, and so until the server's next restart. */
    public void examineLogin(String check, Findings findings) throws SQLException {
        var options = Configuration.parse(url);
        if (options.sslMode() == SslMode.DISABLE
                && options.serverRsaPublicKeyFile() == null
                && !options.allowPublicKeyRetrieval()
                && options.localSocket() == null
                && connection().getMetaData().getDatabaseProductName().equals("MySQL")) {
            query("SHOW CREATE USER CURRENT_USER()", user -> {
                if (user.getString(1).contains("caching_sha2_password")
                        && !properties.getProperty("password", "").isEmpty()) {
                    findings.warning(check, "the login will fail after MySQL's next restart", MYSQL_LOGIN + ".");
                }
            });
        }
    }

    private @Nullable Connection connect() throws SQLException {
        try {
            return new Driver().connect(url, properties);
        } catch (SQLException e) {
            if (String.valueOf(e.getMessage()).contains("RSA public key is not available")) {
                throw new SQLNonTransientConnectionException(MYSQL_LOGIN, e.getSQLState());
            }
            throw e;
        }
    }

    /** An open transaction is rolled back. */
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
