package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;

/**
 * Cancels running jobs on two labs by turns: one with weir-hook as the epilog, and one with an epilog that does nothing.
 * A last round has write-back on.
 */
public final class DrainBenchmark {
    private static final Map<String, Object> WRITE_BACK = Map.of("writeback.admin-comment", true);

    private final int tasks;

    private DrainBenchmark(int tasks) {
        this.tasks = tasks;
    }

    public static void main(String[] args) throws IOException {
        var arguments = Arguments.of("drain [TASKS [ROUNDS]]", args);
        new DrainBenchmark(arguments.number(0, 300)).measure(arguments.number(1, 2));
    }

    private void measure(int rounds) throws IOException {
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
            settings.put("prometheus.url", prometheus.url());
            var withWeir = new Samples();
            var without = new Samples();
            try (var daemon = new Daemon(weir, settings)) {
                for (int round = 0; round < rounds; round++) {
                    without.add(drain(plain, run(plain)));
                    withWeir.add(drain(hooked, run(hooked)));
                }
                row(withWeir, without).print();
            }
            settings.putAll(WRITE_BACK);
            try (var daemon = new Daemon(weir, settings)) {
                long array = run(hooked);
                long before = statements(hooked);
                row(Samples.of(drain(hooked, array)), without)
                        .settings(WRITE_BACK)
                        .print();
                String written =
                        "SELECT COUNT(*) FROM lab_job_table WHERE admin_comment LIKE 'JS1:%' AND id_array_job = "
                                + array;
                await().atMost(TestWeir.PATIENCE)
                        .pollInterval(Duration.ofSeconds(1))
                        .until(() -> Integer.parseInt(hooked.sql(written).strip()) == tasks);
                long statements = statements(hooked) - before;
                Row.of("SQL statements for that burst")
                        .weir("%d", statements)
                        .target("at most 100", statements <= 100)
                        .settings(WRITE_BACK)
                        .print();
            }
        }
    }

    private Row row(Samples withWeir, Samples without) {
        return Row.of("%d cancelled lab jobs leave COMPLETING", tasks)
                .compare("%.1f s", withWeir, "an empty epilog", without)
                .atMost(1.15);
    }

    /** Settings for a database user of Weir's own, whose statements MariaDB counts. */
    private static Map<String, Object> database(Lab lab) {
        lab.sql(
                "SET GLOBAL userstat = 1; GRANT SELECT, UPDATE ON slurm_acct_db.* TO weir@'127.0.0.1' IDENTIFIED BY 'weir'");
        return new HashMap<>(
                Map.of("accounting.url", lab.jdbcUrl(), "accounting.user", "weir", "accounting.password", "weir"));
    }

    private long run(Lab lab) {
        long array = lab.sbatch("alice", "--array=1-" + tasks, "--wrap", "sleep 3600");
        await().atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .during(Duration.ofSeconds(6))
                .until(() -> lab.run("squeue", "-h", "-tR").lines().count() == tasks);
        return array;
    }

    private static double drain(Lab lab, long array) {
        long started = System.nanoTime();
        lab.run("scancel", Long.toString(array));
        await().atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofMillis(100))
                .until(() -> lab.run("squeue", "-h").isBlank());
        return Samples.secondsSince(started);
    }

    private static long statements(Lab lab) {
        return Long.parseLong(lab.sql(
                        "SELECT COALESCE(SUM(select_commands + update_commands + other_commands), 0) FROM information_schema.user_statistics WHERE user = 'weir'")
                .strip());
    }
}
