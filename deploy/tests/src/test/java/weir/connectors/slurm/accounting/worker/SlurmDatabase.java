package weir.connectors.slurm.accounting.worker;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.connectors.slurm.accounting.SqlAccounting;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;
import weir.schemas.testing.Captures;

/** A real MariaDB with Slurm's recorded tables and no Slurm, so that a test can write any history. */
final class SlurmDatabase implements AutoCloseable {
    private final Path dir;
    private final int port = FreePorts.one();
    private final List<String> command = new ArrayList<>();
    private Process server;

    SlurmDatabase(Path dir, String... serverOptions) {
        this.dir = dir;
        String data = "--datadir=" + dir.resolve("db");
        String user = "--user=" + System.getProperty("user.name");
        Shell.run("mariadb-install-db", "--no-defaults", data, user, "--skip-test-db", "--innodb-log-file-size=16M")
                .checked();
        command.addAll(List.of(
                "mariadbd",
                "--no-defaults",
                data,
                user,
                "--socket=" + dir.resolve("socket"),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--skip-grant-tables",
                "--character-set-server=utf8mb4",
                "--innodb-log-file-size=16M",
                "--innodb-flush-log-at-trx-commit=0",
                "--sql-mode="));
        command.addAll(List.of(serverOptions));
        start();
        sql("mysql", "CREATE DATABASE old; CREATE DATABASE new");
    }

    /** Also after {@link #stop}, with the same data and port. */
    void start() {
        server = Tethered.start(dir.resolve("log"), command);
        await().atMost(TestWeir.PATIENCE)
                .until(() -> client("mysql", "SELECT 1").exitCode() == 0);
    }

    void stop() {
        server.destroy();
        server.onExit().join();
    }

    /** The database "old" stands for Slurm 22.05, and "new" for 25.11. */
    String sql(String database, String statements) {
        return client(database, statements).checked();
    }

    void source(String database, String capture) {
        sql(database, "source " + Captures.path(capture));
    }

    /** Loads rows as MariaDB's client printed them, with their header. */
    void load(String database, String table, String capture) throws IOException {
        String text = Captures.text(capture);
        Path file = Files.writeString(dir.resolve("rows.tsv"), text.replaceAll("(?<=\t)NULL(?=\t)", "\\\\N"));
        String columns = Stream.of(text.lines().findFirst().orElseThrow().split("\t", -1))
                .collect(Collectors.joining("`,`", "(`", "`)"));
        sql(
                database,
                "LOAD DATA INFILE '" + file + "' INTO TABLE " + table + " CHARACTER SET utf8mb4 IGNORE 1 LINES "
                        + columns);
    }

    Map<String, Object> settings(String database) {
        return Map.of("accounting.url", url(database), "accounting.user", "weir");
    }

    SqlAccounting open(String database, Clock clock) {
        return new SqlAccounting(
                new SqlAccounting.Settings(url(database), "weir", null, TestWeir.PATIENCE, null),
                new HostOwners(clock),
                clock);
    }

    /** The sum of the Handler_read counters. Asking adds about ten. */
    long handlerReads() {
        return sql("mysql", "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
                .lines()
                .mapToLong(line -> Long.parseLong(line.split("\t", -1)[1]))
                .sum();
    }

    private String url(String database) {
        return "jdbc:mariadb://127.0.0.1:" + port + "/" + database;
    }

    private Shell.Result client(String database, String statements) {
        return Shell.run(
                "mariadb",
                "--no-defaults",
                "--socket=" + dir.resolve("socket"),
                "--default-character-set=utf8mb4",
                "-BN",
                "-e",
                statements,
                database);
    }

    @Override
    public void close() {
        server.destroyForcibly().onExit().join();
    }
}
