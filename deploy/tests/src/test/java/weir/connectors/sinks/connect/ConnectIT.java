package weir.connectors.sinks.connect;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.text.Json;
import weir.connectors.slurm.accounting.SacctFile;
import weir.connectors.slurm.scheduler.RecordedSlurm;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Topic;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.testing.Captures;
import weir.schemas.testing.Checkout;

/** What other programs make of the public topics: a real Connect worker with a JDBC sink, and Confluent's own client. */
class ConnectIT {
    private static final long START = 1_798_190_000;
    private static final String ODD_NAME = "'); DROP TABLE weir_jobs; -- \"é😀\\\n";

    @TempDir
    static Path dir;

    private static Process mariadb;
    private static Connection sql;
    private static SmtpServer smtp;
    private static TestWeir weir;
    private static ConnectWorker worker;

    @BeforeAll
    static void start() throws Exception {
        String server = startMariadb();
        smtp = SmtpServer.start();
        smtp.refuse(step -> step.address().startsWith("gone") ? "550 no such user" : null);
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("connect.json-topics", "jobs,usage,deliveries")
                .set("scheduler.source", "cli")
                .set(
                        "scheduler.bin-dir",
                        RecordedSlurm.in(Files.createDirectory(dir.resolve("bin")))
                                .directory())
                .set("scheduler.max-events", 0)
                .set("stats.window", "100ms")
                .start();
        worker = new ConnectWorker(dir, weir.kafkaProperties(), Map.of("connection.url", server + "weir"));
        SacctFile.events(Captures.open("slurm-22.05/cli/sacct-all.psv"), "lab", ZoneOffset.UTC)
                .forEach(weir.log()::append);
        for (long job : new long[] {501, 502, 503}) {
            end(job, "physics");
            mail(job);
        }
        smtp.awaitMails(3);
    }

    private static String startMariadb() throws IOException, SQLException {
        int port = FreePorts.one();
        mariadb = Tethered.start(
                dir.resolve("mariadb.log"),
                List.of(
                        "env",
                        "PATH=" + System.getenv("PATH") + ":/usr/sbin",
                        "mariadbd",
                        "--no-defaults",
                        "--user=" + System.getProperty("user.name"),
                        "--datadir=" + Files.createDirectory(dir.resolve("db")),
                        "--socket=" + dir.resolve("db.sock"),
                        "--bind-address=127.0.0.1",
                        "--port=" + port,
                        "--skip-grant-tables"));
        String server = "jdbc:mariadb://127.0.0.1:" + port + "/";
        sql = await().atMost(TestWeir.PATIENCE)
                .ignoreExceptions()
                .until(() -> DriverManager.getConnection(server), connection -> true);
        try (var statement = sql.createStatement()) {
            statement.execute("CREATE DATABASE weir CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
        }
        sql.setCatalog("weir");
        return server;
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {worker, weir, smtp, sql}) {
            if (resource != null) {
                resource.close();
            }
        }
        mariadb.destroyForcibly().onExit().join();
    }

    @Test
    void tablesEqualWeirsOwnAnswersThroughCorrectionsAndWithdrawals() {
        var prolog = new HookCall(HookKind.PROLOG, Map.of("SLURM_JOB_USER", "alice"));
        weir.log().append(Events.of("lab", 504, Events.stampOfSecond(START), prolog));
        eventually(() -> assertThat(rows("SELECT job_id FROM weir_jobs WHERE provisional"))
                .containsExactly(Map.of("job_id", "504")));

        end(504, "physics");
        Stream.of(501, 502, 503, 504).forEach(job -> end(job, "Physics"));

        eventually(() -> {
            assertThat(rows("SELECT account FROM weir_jobs WHERE job_id > 500"))
                    .hasSize(4)
                    .containsOnly(Map.of("account", "Physics"));
            assertThat(rows("SELECT * FROM weir_jobs"))
                    .hasSize(20 + 4)
                    .containsExactlyInAnyOrderElementsOf(flat(weir.cli("jobs", "--json", "-a", "-D", "-j", everyJobId())
                            .json()
                            .get("jobs")));
            assertThat(rows("SELECT user_name AS user, account, `partition`, SUM(core_seconds) AS core_seconds,"
                            + " SUM(memory_mib_seconds) AS memory_mib_seconds, SUM(gpu_seconds) AS gpu_seconds,"
                            + " SUM(runs_started) AS runs FROM weir_usage GROUP BY 1, 2, 3"))
                    .hasSizeGreaterThan(3)
                    .containsExactlyInAnyOrderElementsOf(usage());
            assertThat(rows("SELECT message_id, subject FROM weir_deliveries WHERE outcome = 'sent'"))
                    .containsExactlyInAnyOrderElementsOf(smtp.awaitMails(3).stream()
                            .map(mail -> Map.of("message_id", mail.messageId(), "subject", mail.subject()))
                            .toList());
        });
    }

    @Test
    void recordTooLargeAsJsonIsRejectedAndTheNextIsCopied() {
        for (String subject : List.of("\1".repeat(200_000), "after the large one")) {
            var receipt = Delivery.newBuilder()
                    .setMessageId("large-" + subject.length())
                    .setOutgoingId("large-" + subject.length())
                    .setKind("mail")
                    .setCluster("lab")
                    .setJobId(9)
                    .setOutcome("shadow")
                    .setDeliveredTime(START)
                    .setSubject(subject);
            weir.log().append(weir.topics().deliveries(), receipt.getMessageId(), receipt.build());
        }

        eventually(() -> assertThat(rows("SELECT subject FROM weir_deliveries WHERE job_id = 9"))
                .containsExactly(Map.of("subject", "after the large one")));
        eventually(() -> assertThat(weir.cli("rejected").ok()).contains("as JSON it has"));
    }

    @Test
    void eachRecipientOfAMailKeepsARow() {
        eventually(() -> assertThat(rows("SELECT recipient, outcome FROM weir_receipts WHERE job_id = 503"))
                .containsExactlyInAnyOrder(
                        Map.of("recipient", "gone@example.org", "outcome", "failed"),
                        Map.of("recipient", "user503@example.org", "outcome", "sent")));
    }

    @Test
    void confluentsClientDecodesEveryPublicTopicThroughTheEmbeddedRegistry() throws IOException {
        List<Topic<?>> topics =
                weir.topics().all().stream().filter(Topic::isPublic).toList();
        await().atMost(TestWeir.PATIENCE)
                .until(() -> topics.stream().noneMatch(topic -> weir.read(topic).isEmpty()));
        var before = new TreeMap<String, List<JsonNode>>();
        topics.forEach(topic -> before.put(topic.name(), asWeirReadsIt(topic)));

        var command = new ArrayList<>(List.of(
                System.getenv()
                        .getOrDefault(
                                "WEIR_TEST_PYTHON", System.getProperty("user.home") + "/.cache/weir/python/bin/python"),
                Checkout.path("deploy/tests/src/test/connect/decode.py").toString(),
                Files.writeString(
                                dir.resolve("client.properties"),
                                weir.cli("client-config", "--format", "librdkafka")
                                        .ok())
                        .toString(),
                weir.url()));
        command.addAll(before.keySet());
        Map<String, List<JsonNode>> decoded = Shell.run(Map.of(), command)
                .checked()
                .lines()
                .map(Json::read)
                .collect(groupingBy(record -> record.get("topic").asText()));

        assertThat(before)
                .hasSize(5)
                .allSatisfy((topic, values) -> assertThat(decoded.get(topic))
                        .map(record -> record.get("value"))
                        .containsAll(values));
    }

    private static <V extends SpecificRecord> List<JsonNode> asWeirReadsIt(Topic<V> topic) {
        return weir.read(topic).stream()
                .map(entry -> Json.read(String.valueOf(entry.value())))
                .toList();
    }

    /** By id, since a listing by time leaves out jobs that were never eligible. */
    private static String everyJobId() {
        return weir.read(weir.topics().jobs()).stream()
                .map(entry -> "" + RunKey.parse(entry.key()).jobId())
                .distinct()
                .collect(joining(","));
    }

    private static List<Map<String, String>> usage() {
        var rows = flat(weir.cli("usage", "--json", "--by", "user,account,partition")
                .json()
                .get("rows"));
        rows.forEach(row -> row.keySet().removeIf(column -> column.endsWith("_hours")));
        return rows;
    }

    private static List<Map<String, String>> flat(JsonNode objects) {
        var rows = new ArrayList<Map<String, String>>();
        for (JsonNode object : objects) {
            var row = new TreeMap<String, String>();
            object.properties().stream()
                    .filter(field ->
                            field.getValue().isValueNode() && !field.getValue().isNull())
                    .forEach(field -> row.put(field.getKey(), field.getValue().asText()));
            rows.add(row);
        }
        return rows;
    }

    /** Without the columns that are null. A table that the sink has not made yet is empty. */
    private static List<Map<String, String>> rows(String query) throws SQLException {
        var rows = new ArrayList<Map<String, String>>();
        try (var statement = sql.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            while (result.next()) {
                var row = new TreeMap<String, String>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    if (result.getObject(i) != null) {
                        row.put(result.getMetaData().getColumnLabel(i), "" + result.getObject(i));
                    }
                }
                rows.add(row);
            }
        } catch (SQLSyntaxErrorException e) {
            assertThat(e.getMessage()).contains("doesn't exist");
        }
        return rows;
    }

    private static void end(long job, String account) {
        var row = AccountingRow.newBuilder()
                .setState("COMPLETED")
                .setJobName(ODD_NAME)
                .setUserName("alice")
                .setAccount(account)
                .setPartition("long")
                .setSubmitTime(START - 5)
                .setStartTime(START)
                .setEndTime(START + 4000)
                .setAllocTres("cpu=2,mem=1G,node=1")
                .build();
        weir.log().append(Events.of("lab", job, Events.stamp(Instant.now()), row));
    }

    private static void mail(long job) {
        var request = MailRequest.newBuilder()
                .setId("end-" + job)
                .setCluster("lab")
                .setJobId(job)
                .setStamp(Events.stampOfSecond(START + 4000))
                .setType(MailType.ENDED)
                .setRecipients((job == 503 ? "gone@example.org," : "") + "user" + job + "@example.org")
                .setSubject("Slurm Job_id=" + job + " Ended")
                .build();
        weir.log().append(weir.topics().mailRequests(), RunKey.job("lab", job), request);
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
            worker.checkAlive();
            assertion.run();
        });
    }
}
