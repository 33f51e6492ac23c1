package weir.deploy.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.awaitility.core.ConditionFactory;
import weir.connectors.log.Log;
import weir.deploy.http.Json;
import weir.deploy.kafka.TestCluster;
import weir.deploy.testing.MadeUpJobs;
import weir.deploy.testing.ReceivedMail;
import weir.deploy.testing.SmtpServer;
import weir.deploy.testing.TestInflux;
import weir.deploy.testing.TestPrometheus;
import weir.deploy.testing.TestWeir;
import weir.schemas.RunKey;
import weir.schemas.Topic;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;

/**
 * Two instances on three brokers take jobs while things break around them, in an order that a seed chooses. Each job
 * starts, ends, has its statistics fetched, is mailed and is written to InfluxDB.
 */
public final class FaultRun implements AutoCloseable {
    public enum Fault {
        KILL_BROKER,
        KILL_INSTANCE,
        WIPE_STATE,
        SMTP_DOWN,
        PROMETHEUS_DOWN,
        INFLUX_DOWN
    }

    /** The rates are the highest averages over any five seconds, as the servers saw them. */
    public record Outcome(int jobs, int repeatedMails, double mailRate, double queryRate) {}

    private static final int WINDOW_SECONDS = 5;
    // A message that was under way when the window opened arrives within it.
    private static final int IN_FLIGHT = 8;
    private static final Duration OUTAGE = Duration.ofSeconds(2);

    private final Path dir;
    private final int rate;
    private final Random random;
    private final MadeUpJobs madeUp = new MadeUpJobs();
    private final TestCluster cluster;
    private final TestInflux influx;
    private final TestPrometheus prometheus;
    private final SmtpServer smtp = SmtpServer.start();
    private final List<TestWeir> instances = List.of(TestWeir.create(), TestWeir.create());
    // Never started: it stands for the agents, and reads the topics afterwards.
    private final TestWeir outsider = TestWeir.create();
    private int jobs;

    /** @param rate of mails and of queries, each a second and over both instances */
    public FaultRun(long seed, int rate) throws IOException {
        this.dir = Files.createTempDirectory("weir-faults");
        this.rate = rate;
        this.random = new Random(seed);
        this.cluster = new TestCluster(dir);
        this.influx = new TestInflux(dir);
        this.prometheus =
                TestPrometheus.create().configuration("global: {query_log_file: " + dir.resolve("queries") + "}\n");
    }

    /** Spreads the jobs over the faults, and throws if anything was lost, doubled or too fast. */
    public Outcome play(int total, List<Fault> faults, Consumer<String> commentary)
            throws IOException, InterruptedException {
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
            Thread.sleep(OUTAGE.toMillis());
            mend.run();
        }
        return verify(order.size());
    }

    @Override
    public void close() throws IOException {
        instances.forEach(TestWeir::close);
        outsider.close();
        cluster.close();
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
                    .set("prometheus.rate", rate + "/s")
                    .set("mail.rate", rate + "/s")
                    .set("stats.window", "500ms")
                    .launch();
        }
        patiently().until(() -> instances.stream().allMatch(TestWeir::isReady));
    }

    private void feedUpTo(int goal) {
        Log log = outsider.log();
        for (; jobs < goal; jobs++) {
            long id = jobs + 1L;
            List.of(madeUp.started(id), madeUp.ended(id)).forEach(log::append);
            log.append(log.topics().mailRequests(), RunKey.job("lab", id), madeUp.mail(id));
        }
        log.flush();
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
            Collection<Run> runs = latest(outsider.topics().jobs());
            assertThat(runs.size()).as("runs").isEqualTo(jobs);
            assertThat(runs.stream()
                            .filter(run -> run.getState().equals("COMPLETED") && run.getStatsSummary() != null)
                            .count())
                    .as("finished runs")
                    .isEqualTo(jobs);
            Collection<Usage> usage = latest(outsider.topics().usage());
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
        // A crash between the server's acceptance and the receipt repeats that message.
        assertThat(mails.size() - jobs).as("repeated mails").isLessThanOrEqualTo(faults * IN_FLIGHT);
        int mostMails = busiestWindow(mails.stream().map(ReceivedMail::time));
        int mostQueries = busiestWindow(Files.readAllLines(dir.resolve("queries")).stream()
                .map(line -> Instant.parse(Json.read(line).path("ts").asText())));
        assertThat(List.of(mostMails, mostQueries))
                .as("mails and queries in five seconds")
                .allMatch(most -> most <= rate * WINDOW_SECONDS + IN_FLIGHT);
        return new Outcome(
                jobs, mails.size() - jobs, (double) mostMails / WINDOW_SECONDS, (double) mostQueries / WINDOW_SECONDS);
    }

    private <V extends SpecificRecord> Collection<V> latest(Topic<V> topic) {
        var values = new HashMap<String, V>();
        outsider.read(topic).forEach(entry -> values.compute(entry.key(), (key, former) -> entry.value()));
        return values.values();
    }

    private static int busiestWindow(Stream<Instant> moments) {
        List<Instant> times = moments.sorted().toList();
        int most = 0;
        for (int first = 0, last = 0; last < times.size(); last++) {
            while (!times.get(first).plusSeconds(WINDOW_SECONDS).isAfter(times.get(last))) {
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
