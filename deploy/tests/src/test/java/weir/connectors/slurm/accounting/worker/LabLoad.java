package weir.connectors.slurm.accounting.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;

/** Counts what Weir costs a lab, on Slurm's and MariaDB's side. */
final class LabLoad {
    private static final List<String> TABLES = List.of(
            "lab_job_table",
            "lab_step_table",
            "lab_suspend_table",
            "lab_assoc_table",
            "lab_resv_table",
            "lab_event_table",
            "acct_coord_table",
            "tres_table",
            "qos_table",
            "cluster_table");

    private final Lab lab;
    private final Path sacct;
    private final Path calls;

    LabLoad(Lab lab) throws IOException {
        this.lab = lab;
        var grants = new StringBuilder("SET GLOBAL userstat = 1; CREATE USER weir@'127.0.0.1' IDENTIFIED BY 'reader';");
        TABLES.forEach(table -> grants.append("GRANT SELECT ON " + table + " TO weir@'127.0.0.1';"));
        lab.sql(grants.toString());
        calls = Files.createFile(lab.dir().resolve("sacct-calls"));
        sacct = Shell.script(lab.dir().resolve("counted-sacct"), """
                if mkdir %1$s.lock 2>/dev/null; then echo alone; else echo overlap; fi >>%1$s
                %2$s "$@"
                status=$?
                rmdir %1$s.lock
                exit $status
                """.formatted(calls, lab.program("sacct")));
    }

    /** With the grants of the manual, and no more. */
    Map<String, Object> sqlSettings() {
        return Map.of(
                "accounting.source",
                "sql",
                "accounting.url",
                lab.jdbcUrl(),
                "accounting.user",
                "weir",
                "accounting.password",
                "reader");
    }

    Map<String, Object> sacctSettings() {
        return Map.of("accounting.source", "sacct", "accounting.sacct", sacct);
    }

    /** For each time that sacct ran, whether it was "alone" or in "overlap" with another. */
    List<String> sacctCalls() throws IOException {
        return Files.readAllLines(calls);
    }

    long connections() {
        return userStatistic("total_connections");
    }

    long statements() {
        return userStatistic("select_commands + update_commands + other_commands");
    }

    /** The connections that slurmdbd has taken. Asking makes one. */
    long dbdConnections() {
        var count = Pattern.compile("PERSIST_INIT\\s*\\(\\s*\\d+\\)\\s*count:(\\d+)")
                .matcher(lab.run("sacctmgr", "show", "stats"));
        if (!count.find()) {
            throw new AssertionError("sacctmgr show stats has no count of connections");
        }
        return Long.parseLong(count.group(1));
    }

    private long userStatistic(String expression) {
        return Long.parseLong(
                lab.sql("SELECT " + expression + " FROM information_schema.user_statistics WHERE user = 'weir'")
                        .strip());
    }
}
