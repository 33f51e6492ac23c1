package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Limit.format;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;

/** Cancels 300 running jobs on the lab, with weir-hook as the epilog and with one that does nothing, by turns. */
final class LabDrain {
    private static final int TASKS = 300;
    private static final int ROUNDS = 3;

    private LabDrain() {}

    static void measure(Consumer<Limit> table) throws IOException {
        try (var weir = TestWeir.create();
                var prometheus = TestPrometheus.create().start();
                var hooked = Lab.create()
                        .hooks(weir.spoolDir())
                        .conf("PrologSlurmctld=/bin/true", "JobCompType=jobcomp/none")
                        .start();
                var plain = Lab.create()
                        .conf("PrologSlurmctld=/bin/true", "EpilogSlurmctld=/bin/true")
                        .start()) {
            var settings = database(hooked);
            settings.putAll(Map.of("prometheus.url", prometheus.url(), "writeback.admin-comment", true));
            var withWeir = new ArrayList<Double>();
            var without = new ArrayList<Double>();
            long statements = 0;
            try (var daemon = new Daemon(weir, settings)) {
                for (int round = 0; round < ROUNDS; round++) {
                    without.add(drain(plain, run(plain)));
                    long array = run(hooked);
                    long before = statements(hooked);
                    withWeir.add(drain(hooked, array));
                    await().atMost(Daemon.PATIENCE)
                            .pollInterval(Duration.ofSeconds(1))
                            .until(() -> hooked.sql(
                                            "SELECT COUNT(*) FROM lab_job_table WHERE admin_comment LIKE 'JS1:%' AND id_array_job = "
                                                    + array)
                                    .strip()
                                    .equals(Integer.toString(TASKS)));
                    statements = Math.max(statements, statements(hooked) - before);
                }
                System.err.println(format(
                        "Drains with Weir %s and without %s, in at most %d MB.",
                        withWeir, without, daemon.peakMegabytes()));
            }
            double ratio = median(withWeir) / median(without);
            table.accept(new Limit(
                    "300 lab jobs leave COMPLETING",
                    format("%.1f s", median(withWeir)),
                    format("empty epilog, %.1f s", median(without)),
                    format("%.2f×", ratio),
                    "within 1.15×",
                    ratio <= 1.15));
            table.accept(new Limit(
                    "SQL statements for that burst, with write-back",
                    Long.toString(statements),
                    "",
                    "",
                    "at most 100",
                    statements <= 100));
        }
    }

    /** Settings for a database user of Weir's own, whose statements MariaDB counts. */
    static Map<String, Object> database(Lab lab) {
        lab.sql(
                "SET GLOBAL userstat = 1; GRANT SELECT, UPDATE ON slurm_acct_db.* TO weir@'127.0.0.1' IDENTIFIED BY 'weir'");
        return new HashMap<>(
                Map.of("accounting.url", lab.jdbcUrl(), "accounting.user", "weir", "accounting.password", "weir"));
    }

    private static long run(Lab lab) {
        long array = lab.sbatch("alice", "--array=1-" + TASKS, "--wrap", "sleep 3600");
        await().atMost(Daemon.PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .during(Duration.ofSeconds(6))
                .until(() -> lab.run("squeue", "-h", "-tR").lines().count() == TASKS);
        return array;
    }

    private static double drain(Lab lab, long array) {
        long started = System.nanoTime();
        lab.run("scancel", Long.toString(array));
        await().atMost(Daemon.PATIENCE)
                .pollInterval(Duration.ofMillis(100))
                .until(() -> lab.run("squeue", "-h").isBlank());
        return Limit.secondsSince(started);
    }

    private static long statements(Lab lab) {
        return Long.parseLong(lab.sql(
                        "SELECT COALESCE(SUM(select_commands + update_commands + other_commands), 0) FROM information_schema.user_statistics WHERE user = 'weir'")
                .strip());
    }

    private static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }
}
