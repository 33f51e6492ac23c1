package weir.deploy.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.text.Json;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.deploy.server.kafka.TestCluster;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Topic;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;

/**
 * Two instances on three brokers take jobs while things break around them, in an order that a seed chooses. Each job
 * starts, ends through one instance's spool or both, is looked up in accounting, has its statistics fetched, is mailed
 * and is written to InfluxDB.
 */
public final class FaultRun implements AutoCloseable {
    public enum Fault {
        KILL_BROKER,
        KILL_INSTANCE,
        WIPE_STATE,
        ACCOUNTING_DOWN,
        SMTP_DOWN,
        PROMETHEUS_DOWN,
        INFLUX_DOWN
    }

    /** Requests a second, over both instances. */
    public record Rates(int mails, int queries, int lookups) {}

    /** What the servers' own records show. {@code busiest} is the most in any one second. */
    public record Outcome(int mailedJobs, int repeatedMails, Rates busiest) {}

    private static final Duration SHORTEST_OUTAGE = Duration.ofSeconds(2);

    private final Path dir;
    private final Rates limits;
    private final int batchSize;
    private final Random random;
    private final MadeUpJobs madeUp = new MadeUpJobs();
    private final TestCluster cluster;
    private final RecordedDatabase database;
    private final TestInflux influx;
    private final TestPrometheus prometheus;
    private final SmtpServer smtp = SmtpServer.start();
    private final List<TestWeir> instances = List.of(TestWeir.create(), TestWeir.create());
    // Never started: it tells of each start, and reads the topics afterwards.
    private final TestWeir outsider = TestWeir.create();
    private int jobs;

    /** @param batchSize the most runs in one query or lookup */
    public FaultRun(long seed, Rates limits, int batchSize) throws IOException {
        this.dir = Files.createTempDirectory("weir-faults");
        this.limits = limits;
        this.batchSize = batchSize;
        this.random = new Random(seed);
        this.cluster = new TestCluster(dir);
        this.database = new RecordedDatabase(
                Files.createDirectory(dir.resolve("mariadb")), "--general-log", "--log-output=TABLE");
        this.influx = new TestInflux(dir);
        this.prometheus =
                TestPrometheus.create().configuration("global: {query_log_file: " + dir.resolve("queries") + "}\n");
    }

    /** Spreads the jobs over the faults, and throws if anything was lost, doubled or too fast. */
    public Outcome play(int total, List<Fault> faults, Consumer<String> commentary)
            throws IOException, InterruptedException {
        database.sql(madeUp.rows(total));
        start();
        var order = new ArrayList<>(faults);
        Collections.shuffle(order, random);
        for (int round = 0; round < order.size(); round++) {
            int goal = (int) ((long) total * (round + 1) / order.size());
            int before = jobs;
            feedUpTo((jobs + goal) / 2);
            // Strike while this round's work is under way.
            patiently().until(() -> smtp.mails().size() > before);
            commentary.accept(order.get(round) + " with " + jobs + " jobs fed and "
                    + smtp.mails().size() + " mailed");
            Runnable mend = strike(order.get(round));
            feedUpTo(goal);
            Thread.sleep(SHORTEST_OUTAGE.toMillis());
            awaitBacklog(order.get(round));
            mend.run();
        }
        return verify(order.size());
    }

    @Override
    public void close() throws IOException {
        instances.forEach(TestWeir::close);
        outsider.close();
        cluster.close();
        database.close();
        influx.close();
        prometheus.close();
        smtp.close();
        MoreFiles.deleteRecursively(dir, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    private void start() {
        influx.start();
        prometheus.start();
        cluster.start();
        outsider.set(cluster.settings());
        for (TestWeir instance : instances) {
            instance.set(cluster.settings())
                    .set(smtp.settings())
                    .set(influx.settings())
                    .set("kafka.partitions", 2)
                    .set("prometheus.url", prometheus.url())
                    .set("prometheus.rate", limits.queries() + "/s")
                    .set("prometheus.batch-size", batchSize)
                    .set(database.settings())
                    .set("accounting.poll", false)
                    .set("accounting.rate", limits.lookups() + "/s")
                    .set("accounting.batch-size", batchSize)
                    .set("mail.rate", limits.mails() + "/s")
                    .set("stats.window", "500ms")
                    .launch();
        }
        patiently().until(() -> instances.stream().allMatch(TestWeir::isReady));
    }

    private void feedUpTo(int goal) throws IOException {
        TopicLog log = outsider.log();
        LongStream.rangeClosed(jobs + 1, goal).mapToObj(madeUp::started).forEach(log::append);
        log.flush();
        for (; jobs < goal; jobs++) {
            // The instances stand for a controller and its backup. Every tenth job is heard by both.
            for (TestWeir instance : jobs % 10 == 0 ? instances : List.of(instances.get(jobs % 2))) {
                for (Call call : madeUp.endCalls(jobs + 1L)) {
                    CallFiles.write(call, instance.spoolDir());
                }
            }
        }
    }

    /** Keeps a service down until all its work has queued up, so that nothing but the limit then holds Weir back. */
    private void awaitBacklog(Fault fault) {
        Topic<?> queue = switch (fault) {
            case ACCOUNTING_DOWN -> outsider.topics().accountingRequests();
            case PROMETHEUS_DOWN -> outsider.topics().statsRequests();
            case SMTP_DOWN -> outsider.topics().outbox();
            default -> null;
        };
        if (queue != null) {
            patiently()
                    .until(() -> outsider.read(queue).stream()
                                    .map(TopicRecord::key)
                                    .distinct()
                                    .count()
                            >= jobs);
        }
    }

    private Runnable strike(Fault fault) throws IOException {
        int broker = random.nextInt(TestCluster.SIZE);
        TestWeir instance = instances.get(random.nextInt(instances.size()));
        return switch (fault) {
            case KILL_BROKER -> {
                cluster.kill(broker);
                yield () -> {
                    cluster.start(broker);
                    cluster.awaitWhole();
                };
            }
            case KILL_INSTANCE, WIPE_STATE -> {
                instance.kill();
                for (String derived : fault == Fault.WIPE_STATE ? List.of("state", "index") : List.<String>of()) {
                    MoreFiles.deleteRecursively(
                            instance.dataDir().resolve(derived), RecursiveDeleteOption.ALLOW_INSECURE);
                }
                yield instance::launch;
            }
            case ACCOUNTING_DOWN -> {
                database.stop();
                yield database::start;
            }
            case SMTP_DOWN -> {
                smtp.stop();
                yield smtp::restart;
            }
            case PROMETHEUS_DOWN -> {
                prometheus.stop();
                yield prometheus::start;
            }
            case INFLUX_DOWN -> {
                influx.close();
                yield influx::start;
            }
        };
    }

    private Outcome verify(int faults) throws IOException {
        patiently()
                .untilAsserted(() -> assertThat(smtp.mails().stream()
                                .map(ReceivedMail::jobId)
                                .distinct()
                                .count())
                        .as("jobs mailed")
                        .isEqualTo(jobs));
        patiently().untilAsserted(() -> {
            Collection<Run> runs = outsider.latest(outsider.topics().jobs()).values();
            assertThat(runs.size()).as("runs").isEqualTo(jobs);
            assertThat(runs.stream()
                            .filter(run -> run.getState().equals("COMPLETED") && run.getStatsSummary() != null)
                            .count())
                    .as("finished runs")
                    .isEqualTo(jobs);
            Collection<Usage> usage = outsider.latest(outsider.topics().usage()).values();
            assertThat(usage.stream().mapToLong(Usage::getRunsStarted).sum())
                    .as("runs charged")
                    .isEqualTo(jobs);
            assertThat(usage.stream().mapToLong(Usage::getCoreSeconds).sum())
                    .as("CPU seconds")
                    .isEqualTo(jobs * MadeUpJobs.CPU_SECONDS);
            assertThat(influx.query("SELECT * FROM slurm_job_accounting_data").size())
                    .as("points")
                    .isEqualTo(jobs);
        });
        for (TestWeir instance : instances) {
            patiently()
                    .untilAsserted(() -> assertThat(
                                    instance.cli("jobs", "-a", "-X", "-D", "-n", "-S", "now-2days", "-o", "jobid")
                                            .stdout()
                                            .lines()
                                            .count())
                            .as("runs listed")
                            .isEqualTo(jobs));
        }
        assertThat(outsider.read(outsider.topics().outbox()).size())
                .as("messages composed")
                .isEqualTo(jobs);
        List<ReceivedMail> mails = smtp.mails();
        assertThat(mails.stream().map(ReceivedMail::messageId).distinct().count())
                .as("Message-IDs")
                .isEqualTo(jobs);
        // One message is in flight at a time, and a fault between its acceptance and its receipt repeats it.
        assertThat(mails.size() - jobs).as("repeated mails").isLessThanOrEqualTo(faults);
        var busiest = new Rates(
                busiestSecond(mails.stream().map(ReceivedMail::time)),
                busiestSecond(Files.readAllLines(dir.resolve("queries")).stream()
                        .map(line -> Instant.parse(Json.read(line).path("ts").asText()))),
                busiestSecond(database.sql(
                                "SELECT UNIX_TIMESTAMP(event_time) * 1000000 DIV 1 FROM mysql.general_log WHERE argument LIKE 'SELECT j.%'")
                        .lines()
                        .map(micros -> Instant.EPOCH.plus(Long.parseLong(micros), ChronoUnit.MICROS))));
        assertThat(busiest.mails()).as("mails in a second").isBetween(1, limits.mails());
        // These two limit when requests start, and a server sees only when they arrive. With one in flight at a time,
        // all that arrive within a second also started within it, except the first.
        assertThat(busiest.queries() - 1).as("queries started in a second").isBetween(0, limits.queries());
        assertThat(busiest.lookups() - 1).as("lookups started in a second").isBetween(0, limits.lookups());
        int mailedJobs =
                (int) mails.stream().map(ReceivedMail::jobId).distinct().count();
        return new Outcome(mailedJobs, mails.size() - mailedJobs, busiest);
    }

    private static int busiestSecond(Stream<Instant> moments) {
        List<Instant> times = moments.sorted().toList();
        int most = 0;
        for (int first = 0, last = 0; last < times.size(); last++) {
            while (!times.get(first).plusSeconds(1).isAfter(times.get(last))) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }

    private ConditionFactory patiently() {
        return await().atMost(TestWeir.PATIENCE.multipliedBy(2).plusMillis(50L * jobs))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(500 + jobs / 4));
    }
}
