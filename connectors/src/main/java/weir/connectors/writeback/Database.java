package weir.connectors.writeback;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection to MariaDB or MySQL, opened when it is first needed and again after it was closed. */
public final class Database implements AutoCloseable {
    static final int NO_SUCH_TABLE = 1146;

    private static final Logger logger = LoggerFactory.getLogger(Database.class);

    private final String url;
    private final Properties properties = new Properties();
    private @Nullable Connection connection;

    public Database(String url, @Nullable String user, @Nullable String password) {
        this.url = url.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        if (user != null) {
            properties.setProperty("user", user);
        }
        if (password != null) {
            properties.setProperty("password", password);
        }
        properties.setProperty("connectTimeout", "10000");
        properties.setProperty("socketTimeout", "60000");
        properties.setProperty("allowLocalInfile", "false");
    }

    Connection connection() throws SQLException {
        if (connection == null) {
            connection = DriverManager.getConnection(url, properties);
        }
        return connection;
    }

    PreparedStatement prepare(String sql, List<?> values) throws SQLException {
        PreparedStatement statement = connection().prepareStatement(sql);
        for (int at = 0; at < values.size(); at++) {
            statement.setObject(at + 1, values.get(at));
        }
        return statement;
    }

    int update(String sql, List<?> values) throws SQLException {
        try (var statement = prepare(sql, values)) {
            return statement.executeUpdate();
        }
    }

    /** Such as ?,?,? for three. */
    static String marks(int count) {
        return String.join(",", Collections.nCopies(count, "?"));
    }

    /** An open transaction is rolled back. */
    @Override
    public void close() {
        Connection open = connection;
        connection = null;
        try {
            if (open != null) {
                open.close();
            }
        } catch (SQLException e) {
            logger.debug("The connection was broken already", e);
        }
    }
}
