package weir.deploy.tests.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.relay.AgreeableSlurmdbd;
import weir.connectors.relay.End;
import weir.connectors.relay.RelayProcess;
import weir.connectors.relay.RelayReport;
import weir.connectors.relay.dbd.CaptureFrames.Kind;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.Message;
import weir.connectors.relay.dbd.MessageType;
import weir.connectors.relay.dbd.Recordings;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.text.Json;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.deploy.server.kafka.StandInRegistry;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * One {@code weir run} with every outside service, and a Prometheus that watches it with the shipped rules. Each test
 * takes one service away while jobs end, and afterwards every job so far must be everywhere exactly once.
 */
class OutagesIT {
    private static final MadeUpJobs MADE_UP = new MadeUpJobs();
    private static final Deque<AutoCloseable> SERVERS = new ArrayDeque<>();
    private static final Set<String> WEBHOOKS_DOWN = ConcurrentHashMap.newKeySet();
    private static final List<String> POSTS = new CopyOnWriteArrayList<>();

    @TempDir
    static Path dir;

    private static TestWeir kafka;
    private static TestWeir slurmsKafka;
    private static StandInRegistry registry;
    private static RecordedDatabase database;
    private static TestPrometheus prometheus;
    private static TestPrometheus monitor;
    private static TestInflux influx;
    private static SmtpServer smtp;
    private static CannedSlurm slurm;
    private static TestWeir weir;
    private static int jobs;

    @BeforeAll
    static void start() throws IOException {
        kafka = keep(TestWeir.create())
                .roles(ServiceRole.AGENT)
                .set("kafka.partitions", 1)
                .start();
        slurmsKafka = keep(TestWeir.create())
                .roles(ServiceRole.AGENT)
                .set("kafka.partitions", 1)
                .start();
        KafkaCalls.createTopics(slurmsKafka.log().admin(), List.of(new NewTopic("jobcomp", 1, (short) 1)));
        registry = keep(new StandInRegistry());
        database = keep(new RecordedDatabase(Files.createDirectory(dir.resolve("mariadb"))));
        database.sql(MADE_UP.rows(100));
        prometheus = keep(TestPrometheus.create()).start();
        influx = keep(new TestInflux(dir)).start();
        smtp = keep(SmtpServer.start());
        slurm = new MadeUpCluster(Instant.now().getEpochSecond(), 3)
                .commands(Files.createDirectory(dir.resolve("bin")), 8, 20);
        String webhooks = startWebhooks();

        weir = keep(TestWeir.create())
                .brokerOf(kafka)
                .set(Map.of("kafka.topic-prefix", "site.", "kafka.partitions", 1, "stats.window", "100ms"))
                .set(Map.of("schema-registry.url", registry.url(), "schema-registry.user", "weir"))
                .set(
                        "schema-registry.password-file",
                        Files.writeString(dir.resolve("registry"), StandInRegistry.PASSWORD))
                .set(database.settings())
                .set("accounting.password-file", Files.writeString(dir.resolve("database"), "first-password"))
                .set(Map.of("accounting.poll", false, "accounting.rate", "20/s", "writeback.admin-comment", true))
                .set("prometheus.url", prometheus.url())
                .set(influx.settings())
                .set("influx.checks", "accounting")
                .set(smtp.settings())
                .set("mail.retry-delay", "200ms")
                .set(Map.of(
                        "scheduler.source",
                        "cli",
                        "scheduler.bin-dir",
                        slurm.directory(),
                        "scheduler.interval",
                        "2s",
                        "scheduler.max-events",
                        0))
                .set(Map.of("webhooks.a.url", webhooks + "/a", "webhooks.a.secret", "secret-a"))
                .set(Map.of("webhooks.b.url", webhooks + "/b", "webhooks.b.secret", "secret-b"))
                .set("jobcomp.topics", "jobcomp");
        slurmsKafka
                .kafkaProperties()
                .forEach((name, value) -> weir.set(
                        name.equals("bootstrap.servers") ? "jobcomp.bootstrap-servers" : "jobcomp.properties." + name,
                        value));
        monitor = keep(TestPrometheus.create())
                .configuration("""
                global: {scrape_interval: 1s, evaluation_interval: 500ms}
                rule_files: [%s]
                scrape_configs: [{job_name: weir, static_configs: [{targets: ["%s"]}]}]
                """.formatted(
                                Checkout.path("deploy/prometheus/alerts.yml"),
                                URI.create(weir.url()).getAuthority()))
                .start();
        weir.startProcess();
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable server : SERVERS) {
            server.close();
        }
    }

    @AfterEach
    void allIsWellAgainAndNothingIsLost() {
        List<String> ids =
                IntStream.rangeClosed(1, jobs).mapToObj(Integer::toString).toList();
        soon().untilAsserted(() -> {
            assertThat(weir.cli("status", "--check").stdout()).isEqualTo("ready\n");
            assertThat(smtp.mails()).map(mail -> String.valueOf(mail.jobId())).containsExactlyInAnyOrderElementsOf(ids);
            assertThat(POSTS)
                    .containsExactlyInAnyOrderElementsOf(ids.stream()
                            .flatMap(id -> Stream.of("/a " + id, "/b " + id))
                            .toList());
            assertThat(database.sql("SELECT id_job FROM lab_job_table WHERE admin_comment LIKE 'JS1:%'")
                            .lines())
                    .containsExactlyInAnyOrderElementsOf(ids);
            assertThat(influx.query("SELECT * FROM slurm_job_accounting_data")).hasSize(jobs);
            assertThat(listed("lab", "JobID,State"))
                    .containsExactlyInAnyOrderElementsOf(
                            ids.stream().map(id -> id + "|COMPLETED").toList());
        });
        assertThat(weir.output().lines())
                .as("outages that passed by themselves")
                .noneMatch(line -> line.contains(" ERROR "));
    }

    @Test
    void accounting() throws IOException {
        database.stop();
        endJobs();
        awaitOutage("accounting", "WeirServiceDown", "upstream");
        assertThat(weir.get("/metrics").body()).contains("weir_ready 1.0");
        database.start();
    }

    @Test
    void prometheusAndThenWriteBack() throws IOException {
        prometheus.stop();
        endJobs();
        awaitOutage("prometheus", "WeirServiceDown", "upstream");
        soon().until(() ->
                listed("lab", "State").stream().filter("COMPLETED"::equals).count() == jobs);

        database.stop();
        prometheus.start();
        awaitOutage("writeback-admin-comment", "WeirServiceDown", "upstream");
        database.start();
    }

    @Test
    void mail() throws IOException {
        smtp.stop();
        endJobs();
        awaitOutage("mail", "WeirCannotDeliver", "kind");
        smtp.restart();
    }

    @Test
    void oneWebhookOfTwo() throws IOException {
        WEBHOOKS_DOWN.add("/a");
        endJobs();
        awaitOutage("webhook-a", "WeirServiceDown", "upstream");
        soon().until(() -> POSTS.contains("/b " + jobs));
        assertThat(weir.cli("status", "--check").stdout()).doesNotContain("webhook-b");
        WEBHOOKS_DOWN.clear();
    }

    @Test
    void influx() throws IOException {
        influx.close();
        endJobs();
        awaitDegraded("influx");
        awaitAlert("alertname='WeirCannotWriteToInflux'");
        influx.start();
    }

    @Test
    void registry() throws IOException {
        registry.failuresToCome.set(Integer.MAX_VALUE);
        endJobs();
        awaitOutage("schema-registry", "WeirServiceDown", "upstream");

        Files.writeString(dir.resolve("registry"), "not-the-password");
        weir.reload();
        registry.failuresToCome.set(0);
        soon().until(() -> weir.cli("status").ok().contains("refused schema-registry.user"));
        Files.writeString(dir.resolve("registry"), StandInRegistry.PASSWORD);
        weir.reload();
    }

    @Test
    void slurmctld() throws IOException {
        Path squeue = slurm.directory().resolve("squeue");
        Path working = Files.copy(squeue, dir.resolve("squeue"), StandardCopyOption.COPY_ATTRIBUTES);
        slurm.script("squeue", "echo 'slurm_load_jobs error: Unable to contact slurm controller' >&2; exit 1");
        endJobs();
        awaitOutage("scheduler", "WeirServiceDown", "upstream");
        awaitAlert("alertname='SlurmPollFailing'");
        Files.move(working, squeue, StandardCopyOption.ATOMIC_MOVE);
    }

    @Test
    void databaseChangesItsPassword() throws IOException {
        database.sql(
                "FLUSH PRIVILEGES; CREATE USER weir@'%' IDENTIFIED BY 'second-password'; GRANT ALL ON *.* TO weir@'%'; KILL USER weir");
        endJobs();
        awaitOutage("accounting", "WeirServiceDown", "upstream");
        Files.writeString(dir.resolve("database"), "second-password");
        weir.reload();
    }

    @Test
    void relay() throws IOException {
        int port = FreePorts.one();
        try (var slurmdbd = new AgreeableSlurmdbd()) {
            try (var relay = new RelayProcess(port, slurmdbd.port(), weir.spoolDir())) {
                Shell.run("sh", "-c", "kill -HUP " + relay.pid()).checked();
                soon().until(() -> relay.output().contains("SIGHUP changes nothing"));
                startJobThrough(port, 3);
                assertThat(relay.stop()).isZero();
            }
            endJobs();
            awaitDegraded("relay 127.0.0.1:" + port);
            awaitAlert("alertname='WeirRelayDown'");

            try (var relay = new RelayProcess(port, slurmdbd.port(), weir.spoolDir())) {
                startJobThrough(port, 14);
                soon().until(() -> weir.cli("status").ok().matches("(?s).*\nworking [^\n]*relay .*"));
                soon().untilAsserted(() ->
                        assertThat(listed("live", "JobIDRaw", "-j", "3,14")).containsExactly("3", "14"));
                assertThat(slurmdbd.jobStarts()).isEqualTo(2);
                relay.stop();
            }
        }
        Files.delete(RelayReport.file(weir.spoolDir(), "127.0.0.1:" + port));
    }

    /** Together, because each takes twenty seconds to be noticed. */
    @Test
    void kafkaAndTheBrokersOfJobcomp() throws Exception {
        kafka.stop();
        slurmsKafka.stop();
        endJobs();
        soon().untilAsserted(() -> assertThat(weir.get("/metrics").body())
                .contains("weir_spool_waiting_files")
                .doesNotContain("weir_spool_waiting_files 0.0"));
        awaitDegraded("kafka");
        awaitAlert("alertname='WeirCannotReachKafka'");
        awaitOutage("jobcomp", "WeirServiceDown", "upstream");
        assertThat(weir.get("/metrics").body()).contains("weir_ready 0.0");

        slurmsKafka.start();
        try (var slurmctld =
                new KafkaProducer<>(slurmsKafka.kafkaProperties(), new StringSerializer(), new StringSerializer())) {
            long now = Instant.now().getEpochSecond();
            slurmctld
                    .send(new ProducerRecord<>(
                            "jobcomp",
                            Json.write(Map.of("cluster", "north", "jobid", 7, "@submit", now - 9, "@start", now - 5))))
                    .get();
        }
        kafka.start();
        soon().untilAsserted(() -> assertThat(listed("north", "JobID,State")).containsExactly("7|RUNNING"));
    }

    private static void endJobs() throws IOException {
        for (int more = 0; more < 3; more++) {
            for (Call call : MADE_UP.endCalls(++jobs)) {
                CallFiles.write(call, weir.spoolDir());
            }
        }
    }

    private static void awaitOutage(String service, String alert, String label) {
        awaitDegraded(service);
        awaitAlert("alertname='%s', %s='%s'".formatted(alert, label, service));
    }

    private static void awaitDegraded(String part) {
        soon().untilAsserted(() -> assertThat(weir.cli("status").ok()).contains("\n  " + part + ", since "));
        assertThat(weir.cli("status", "--check").exitCode()).isOne();
    }

    /** An alert is pending from when its rule first matches. The rules' own tests show that it then fires. */
    private static void awaitAlert(String labels) {
        var query = WebClient.get(URI.create(
                monitor.url() + "/api/v1/query?query=" + URLEncoder.encode("ALERTS{" + labels + "}", UTF_8)));
        var client = new WebClient("the monitor", Map.of(), null);
        soon().alias(labels)
                .until(() -> !Json.read(client.send(query, PATIENCE).body())
                        .at("/data/result")
                        .isEmpty());
    }

    private static List<String> listed(String cluster, String columns, String... more) {
        Stream<String> options = Stream.of("jobs", "-anPXD", "-M", cluster, "-S", "1971-01-01", "-o", columns);
        return weir.cli(Stream.concat(options, Stream.of(more)).toArray(String[]::new))
                .stdout()
                .lines()
                .toList();
    }

    /** Plays slurmctld of the cluster "live". */
    private static void startJobThrough(int relay, long id) throws IOException {
        byte[] opening = Frames.recorded(MessageType.PERSIST_INIT);
        ByteBuffer.wrap(opening).put(opening.length - 9, "live".getBytes(UTF_8));
        try (var controller = End.connect(relay)) {
            controller.ask(opening);
            controller.ask(Recordings.frames(Recordings.MIXED).stream()
                    .filter(frame -> frame.kind() == Kind.REQUEST && frame.bytes() != null)
                    .flatMap(frame -> Frames.split(frame.bytes()).stream())
                    .filter(frame -> Frames.typeOf(frame) == MessageType.JOB_START
                            && Message.decode(frame, Frames.RELEASE).jobId() == id)
                    .findFirst()
                    .orElseThrow());
        }
    }

    private static String startWebhooks() throws IOException {
        var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String path = exchange.getRequestURI().getPath();
            String job = Json.read(new String(exchange.getRequestBody().readAllBytes(), UTF_8))
                    .path("job_id")
                    .asText();
            boolean down = WEBHOOKS_DOWN.contains(path);
            if (!down) {
                POSTS.add(path + " " + job);
            }
            exchange.sendResponseHeaders(down ? 503 : 204, -1);
            exchange.close();
        });
        server.start();
        SERVERS.push(() -> server.stop(0));
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    private static <T extends AutoCloseable> T keep(T server) {
        SERVERS.push(server);
        return server;
    }

    private static ConditionFactory soon() {
        return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(400));
    }
}
