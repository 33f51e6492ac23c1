package weir.deploy.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import weir.deploy.relay.RelayProcess;
import weir.deploy.testing.Lab;
import weir.deploy.testing.SmtpServer;
import weir.deploy.testing.TestWeir;

/** Cancels 300 running tasks that each asked for mail, with the hooks and the relay on, and counts Weir's lookups. */
public final class RelayBurstBenchmark {
    private RelayBurstBenchmark() {}

    public static void main(String[] args) throws Exception {
        int tasks = args.length > 0 ? Integer.parseInt(args[0]) : 300;
        try (var lab = Lab.create();
                var smtp = SmtpServer.start();
                var weir = TestWeir.create();
                var relay = new RelayProcess(lab.sparePort(), lab.dbdPort(), weir.spoolDir(), "--dedupe")) {
            weir.set(smtp.settings())
                    .set("mail.rate", "1000/s")
                    .set("accounting.url", lab.jdbcUrl())
                    .set("accounting.user", Lab.DB_USER)
                    .set("accounting.password", Lab.DB_PASSWORD)
                    .set("accounting.poll", false);
            lab.hooks(weir.spoolDir()).dbdVia(lab.sparePort()).start();
            weir.start();
            long array = lab.sbatch(
                    "alice",
                    "--array=1-" + tasks,
                    "--mail-type=END,FAIL,ARRAY_TASKS",
                    "--mail-user=alice@example.org",
                    "--wrap",
                    "exec sleep 3600");
            until(() -> lab.sql("select count(*) from lab_step_table").strip().equals(String.valueOf(tasks))
                    && lab.sql("select count(*) from lab_job_table where state = 1 and time_submit > 0 and id_user > 0")
                            .strip()
                            .equals(String.valueOf(tasks)));

            lab.run("scancel", String.valueOf(array));

            lab.awaitQueueEmpty();
            until(() -> complete(weir, array) == tasks);
            // Longer than the window, after which any lookup would be made.
            Thread.sleep(15_000);
            int lookups = weir.read(weir.topics().accountingRequests()).size();
            System.out.printf("%d runs complete, %d lookups (target: 0)%n", complete(weir, array), lookups);
            System.out.printf("the relay's peak: %.0f MB resident%n", relay.peakMegabytes());
            assertThat(lookups).isZero();
        }
    }

    private static long complete(TestWeir weir, long array) {
        return weir.cli("jobs", "-aX", "--json", "-j", String.valueOf(array)).json().findValues("complete").stream()
                .filter(complete -> complete.asBoolean())
                .count();
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(10))
                .pollInterval(Duration.ofSeconds(2))
                .until(condition);
    }
}
