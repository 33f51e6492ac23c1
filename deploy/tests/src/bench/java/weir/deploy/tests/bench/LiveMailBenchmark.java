package weir.deploy.tests.bench;

import static weir.deploy.tests.bench.Row.format;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/**
 * How long a job that ends waits for its mail while Weir is idle, ingests a file, backfills and replays. One live job
 * follows another, each known only from its hook calls and its row in MariaDB. Weir has its default window and rates.
 * Argument: the rows of the file, and as many again of the backfill (1,000,000).
 */
public final class LiveMailBenchmark {
    private static final int IDLE_MAILS = 3;
    private static final Map<String, Object> CHANGED = Map.of("accounting.poll", false);

    private final RecordedDatabase database;
    private final SmtpServer smtp;
    private final TestWeir weir;
    private final Daemon daemon;
    private final ExecutorService callers = Executors.newCachedThreadPool();
    private long job = 50_000_000;
    private double idleDelay;

    private LiveMailBenchmark(RecordedDatabase database, SmtpServer smtp, TestWeir weir, Daemon daemon) {
        this.database = database;
        this.smtp = smtp;
        this.weir = weir;
        this.daemon = daemon;
    }

    public static void main(String[] args) throws Exception {
        int rows = Arguments.of("live-mail [ROWS]", args).number(0, 1_000_000);
        Path directory = Files.createTempDirectory("weir-bench");
        try (var database = new RecordedDatabase(directory);
                var smtp = SmtpServer.start();
                var weir = TestWeir.create()) {
            database.sql(new MadeUpJobs().rows(rows));
            Path file = sacctFile(directory.resolve("jobs.psv"), rows);
            var settings = new HashMap<String, Object>(database.settings());
            settings.putAll(smtp.settings());
            settings.putAll(CHANGED);
            try (var daemon = new Daemon(weir, settings)) {
                new LiveMailBenchmark(database, smtp, weir, daemon).run(file, rows);
            }
        } finally {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        System.exit(0);
    }

    private void run(Path file, int rows) throws Exception {
        endJob();
        measure("is idle", 0);
        measure("ingests", rows, "ingest", file.toString());
        measure("backfills", rows, "backfill", "--since", "now-2days");
        measure("replays", 2 * rows, "replay");
        Row.of("Peak resident memory through all three")
                .weir("%d MB", daemon.peakMegabytes())
                .underOneGigabyte(daemon.peakMegabytes())
                .settings(CHANGED)
                .print();
    }

    private void measure(String phase, int rows, String... command) throws Exception {
        // The live jobs and the backfill are of the cluster "lab". The file's totals must not move once it is loaded.
        List<String> settled =
                usage().ok().lines().filter(line -> !line.startsWith("lab,")).toList();
        String known = Long.toString(job);
        double cpu = dispatchersCpu();
        long began = System.nanoTime();
        Future<Double> load = callers.submit(() -> {
            if (command.length > 0) {
                weir.cli(command).ok();
            }
            return Samples.secondsSince(began);
        });
        var over = new AtomicBoolean();
        Future<Answers> answers = callers.submit(() -> askUntil(over, settled, known));
        var ends = new ArrayList<JobEnd>();
        while (command.length > 0 ? ends.isEmpty() || !load.isDone() : ends.size() < IDLE_MAILS) {
            ends.add(endJob());
        }
        over.set(true);
        DoubleSummaryStatistics delays =
                ends.stream().mapToDouble(JobEnd::delay).summaryStatistics();
        idleDelay = command.length > 0 ? idleDelay : delays.getAverage();
        long withFigures = ends.stream().filter(JobEnd::hasFigures).count();
        long served = ends.stream().filter(JobEnd::waiterServed).count();
        Answers asked = answers.get();
        boolean allWell = withFigures == ends.size() && served == ends.size() && asked.whole() == asked.all();
        Row.of(
                        "A live job's mail while Weir %s%s",
                        phase, rows == 0 ? "" : format(" %,d rows in %.0f s", rows, load.get()))
                .weir(
                        "mean %.1f s; %d of %d with figures, %d waiters served, %d of %d answers whole",
                        delays.getAverage(), withFigures, ends.size(), served, asked.whole(), asked.all())
                .baseline("idle, %.1f s", idleDelay)
                .result("the longest %.2f×", delays.getMax() / idleDelay)
                .spread("%.1f s to %.1f s in %d", delays.getMin(), delays.getMax(), ends.size())
                .target("at most 2×, and nothing missing", allWell && delays.getMax() <= 2 * idleDelay)
                .settings(CHANGED)
                .print();
        if (rows > 0) {
            System.out.println(format("  the dispatcher's CPU a row: %.0f µs", 1e6 * (dispatchersCpu() - cpu) / rows));
        }
    }

    private record Answers(int whole, int all) {}

    private record JobEnd(double delay, boolean hasFigures, boolean waiterServed) {}

    private JobEnd endJob() throws Exception {
        String id = Long.toString(++job);
        Instant end = Instant.now();
        database.sql(format("""
                INSERT INTO lab_job_table (job_db_inx, id_job, state, flags, job_name, id_user, account, `partition`,
                    nodelist, nodes_alloc, tres_alloc, timelimit, time_submit, time_eligible, time_start, time_end)
                VALUES (%1$s, %1$s, 3, 16, 'sim', 20000, 'live', 'cpu', 'c1', 1, '1=2,2=1024,4=1', 10, %2$d, %2$d, %2$d, %3$d);
                INSERT INTO lab_step_table (job_db_inx, id_step, step_name, state, time_start, time_end, user_sec)
                VALUES (%1$s, -5, 'batch', 3, %2$d, %3$d, 600)
                """, id, end.getEpochSecond() - 600, end.getEpochSecond()));
        Future<TestWeir.Result> waiter = callers.submit(() -> weir.cli("wait", "--grace", "2m", id));
        Instant called = Instant.now();
        CallFiles.write(
                new Call(
                        end,
                        List.of(),
                        Map.of(
                                "SLURM_SCRIPT_CONTEXT",
                                "epilog_slurmctld",
                                "SLURM_CLUSTER_NAME",
                                "lab",
                                "SLURM_JOB_ID",
                                id)),
                weir.spoolDir());
        CallFiles.write(
                new Call(
                        end,
                        List.of("-s", "Slurm Job_id=" + id + " Name=sim Ended", "user" + id + "@example.org"),
                        Map.of("SLURM_CLUSTER_NAME", "lab")),
                weir.spoolDir());
        ReceivedMail mail = smtp.awaitMails(1, each -> each.jobId().equals(id)).get(0);
        return new JobEnd(
                Duration.between(called, mail.time()).toMillis() / 1000.0,
                mail.text().contains("50.00%"),
                waiter.get().exitCode() == 0);
    }

    private Answers askUntil(AtomicBoolean over, List<String> settled, String knownJob) throws InterruptedException {
        int asked = 0;
        int whole = 0;
        for (; !over.get(); asked += 2) {
            TestWeir.Result usage = usage();
            whole += usage.exitCode() == 0 && usage.stdout().lines().toList().containsAll(settled) ? 1 : 0;
            whole += weir.cli("jobs", "-anX", "-j", knownJob).stdout().contains("COMPLETED") ? 1 : 0;
            Thread.sleep(1000);
        }
        return new Answers(whole, asked);
    }

    private double dispatchersCpu() throws IOException {
        return daemon.cpuSecondsByThread().getOrDefault("weir.dispatcher", 0.0);
    }

    private TestWeir.Result usage() {
        return weir.cli("usage", "--csv", "--by", "cluster");
    }

    private static Path sacctFile(Path file, int rows) throws IOException {
        long first = Instant.now().minus(Duration.ofDays(300)).getEpochSecond();
        try (var out = Files.newBufferedWriter(file)) {
            out.write(
                    "Cluster|JobID|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|AllocTRES|TotalCPU|MaxRSS\n");
            for (int id = 1; id <= rows; id++) {
                long submit = first + 20L * id % Duration.ofDays(290).toSeconds();
                String times = submit + "|" + (submit + 5) + "|" + (submit + 605) + "|cpu=2,mem=1G,node=1|10:00.000|";
                out.write("file|" + id + "|sim|user" + id % 50 + "|group" + id % 5 + "|cpu|COMPLETED|0:0|" + times
                        + "\n");
                out.write("file|" + id + ".batch|batch||group" + id % 5 + "||COMPLETED|0:0|" + times + "512M\n");
            }
        }
        return file;
    }
}
