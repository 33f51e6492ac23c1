package weir.deploy.tests.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import weir.connectors.relay.RelayProcess;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/**
 * Cancels 300 running tasks that each asked for mail, with the hooks and the relay on. It counts Weir's lookups, and
 * times the last mail at the default mail rate.
 */
public final class RelayBurstBenchmark {
    /** So that only the relay can have made a run complete. */
    private static final Map<String, Object> CHANGED = Map.of("accounting.poll", false);

    private RelayBurstBenchmark() {}

    public static void main(String[] args) throws Exception {
        int tasks = Arguments.of("relay-burst [TASKS]", args).number(0, 300);
        try (var lab = Lab.create();
                var smtp = SmtpServer.start();
                var weir = TestWeir.create();
                var relay = new RelayProcess(lab.sparePort(), lab.dbdPort(), weir.spoolDir())) {
            weir.set(smtp.settings()).set(lab.sqlSettings()).set(CHANGED);
            lab.hooks(weir.spoolDir()).dbdVia(lab.sparePort()).start();
            weir.asShipped().startProcess();
            long array = lab.sbatch(
                    "alice",
                    "--array=1-" + tasks,
                    "--mail-type=END,FAIL,ARRAY_TASKS",
                    "--mail-user=alice@example.org",
                    "--wrap",
                    "exec sleep 3600");
            until(() -> count(weir, array, "relayed") == tasks
                    && lab.run("squeue", "-h", "-t", "R").lines().count() == tasks);
            // The tasks run for a while, so that what is measured is the burst of ends and not that of starts.
            Thread.sleep(15_000);

            long cancelled = System.currentTimeMillis();
            lab.run("scancel", String.valueOf(array));

            lab.awaitQueueEmpty();
            System.out.printf("Slurm's queue was empty after %d s%n", (System.currentTimeMillis() - cancelled) / 1000);
            until(() -> count(weir, array, "complete") == tasks);
            System.out.printf(
                    "Weir had every run complete after %d s%n", (System.currentTimeMillis() - cancelled) / 1000);
            // A mail goes only when nothing more is to be looked up for it.
            var last = smtp.awaitMails(tasks).get(tasks - 1);
            Row.of("The last mail of %d cancelled tasks, with the relay, at the default mail rate", tasks)
                    .weir("%.1f s", (last.time().toEpochMilli() - cancelled) / 1e3)
                    .settings(CHANGED)
                    .print();
            int lookups = weir.read(weir.topics().accountingRequests()).size();
            Row.of("Lookups for the mails of %d cancelled tasks, with the relay", tasks)
                    .weir("%d", lookups)
                    .target("none", lookups == 0)
                    .settings(CHANGED)
                    .print();
            System.out.printf("the relay's peak: %.0f MB resident%n", relay.peakMegabytes());
            assertThat(lookups).isZero();
        }
    }

    private static long count(TestWeir weir, long array, String flag) {
        return weir.cli("jobs", "-aX", "--json", "-j", String.valueOf(array)).json().findValues(flag).stream()
                .filter(value -> value.asBoolean())
                .count();
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(10))
                .pollInterval(Duration.ofSeconds(2))
                .until(condition);
    }
}
