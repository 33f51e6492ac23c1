package weir.connectors.slurm.accounting.worker;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A local MariaDB that holds the accounting tables of the 22.05 recording, for tests in other packages. */
public final class RecordedDatabase implements AutoCloseable {
    public static final List<String> DUMPS = List.of("slurm-22.05/db/schema.sql", "slurm-22.05/db/data.sql");

    private final SlurmDatabase database;

    public RecordedDatabase(Path dir, String... serverOptions) {
        database = new SlurmDatabase(dir, serverOptions);
        DUMPS.forEach(dump -> database.source("old", dump));
    }

    /** With the tables of another recording. */
    public RecordedDatabase(Path dir, Path dump) {
        database = new SlurmDatabase(dir);
        database.sql("old", "source " + dump);
    }

    public Map<String, Object> settings() {
        return database.settings("old");
    }

    public String sql(String statements) {
        return database.sql("old", statements);
    }

    public void stop() {
        database.stop();
    }

    public void start() {
        database.start();
    }

    @Override
    public void close() {
        database.close();
    }
}
