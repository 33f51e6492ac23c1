package weir.deploy.tests.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.relay.AgreeableSlurmdbd;
import weir.connectors.relay.End;
import weir.connectors.relay.Relay;
import weir.connectors.relay.dbd.CaptureFrames.Kind;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.Message;
import weir.connectors.relay.dbd.MessageType;
import weir.connectors.relay.dbd.Recordings;
import weir.connectors.slurm.jobcomp.JobcompRecords;
import weir.connectors.slurm.spool.ClusterNames;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.Run;
import weir.schemas.testing.Captures;

/** Captures, the relay's spool and the jobcomp topics, each through a whole Weir and out of {@code weir jobs}. */
class WireIT {
    private static final String COLUMNS = "JobID,JobIDRaw,UID,Account,Partition,State,ExitCode,Submit,Start,End,"
            + "ElapsedRaw,Suspended,NCPUS,NodeList,AllocTRES,TotalCPU,MaxRSS,JobName";

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create()
                .set("jobcomp.topics", "slurm-finish,slurm-start")
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @ParameterizedTest
    @CsvSource({
        "mixed, slurm-25.11/mixed/wire.dbdcap.gz, slurm-25.11/mixed/sacct.psv",
        "outage, slurm-25.11/outage/wire.dbdcap.gz, slurm-25.11/outage/sacct.psv",
        "flood, slurm-25.11/flood/wire.dbdcap.gz, slurm-25.11/flood/sacct.psv",
        "priority, slurm-25.11/flood-priority/wire.dbdcap.gz, slurm-25.11/flood-priority/sacct.psv",
        "old, slurm-22.05/dbd/controller.bin, slurm-22.05/cli/sacct-all.psv"
    })
    void theWireAloneAgreesWithSacctAndASecondIngestChangesNothing(String cluster, String capture, String sacct)
            throws IOException {
        var names = WireFoldTest.wire(capture).stream()
                .map(event -> event.getBody() instanceof DbdJobStart start
                        ? start.getName()
                        : event.getBody() instanceof DbdJobComplete end ? end.getComment() : null)
                .filter(Objects::nonNull)
                .toList();
        var truth = rows(Captures.text(sacct), names);
        String ids = truth.stream()
                .map(row -> row.split("[|.]", 2)[0].replaceAll("[_+].*", ""))
                .distinct()
                .collect(Collectors.joining(","));

        weir.cli("ingest", "--cluster", cluster, Captures.path(capture).toString())
                .ok();
        int published = published(cluster).size();
        assertThat(rows(jobs("-M", cluster, "-j", ids, "-o", COLUMNS), names))
                .containsExactlyInAnyOrderElementsOf(truth);

        weir.cli("ingest", "--cluster", cluster, Captures.path(capture).toString())
                .ok();
        assertThat(published(cluster)).hasSize(published);
    }

    @Test
    void aTruncatedCaptureLoadsWhatIsWholeAndSaysWhereItBroke(@TempDir Path dir) throws IOException {
        var frames = Recordings.frames(Recordings.MIXED);
        long broken = frames.get(frames.size() / 2).offset();
        var file = Files.write(
                dir.resolve("cut.dbdcap"), Arrays.copyOf(Captures.bytes(Recordings.MIXED), (int) broken + 20));

        var result = weir.cli("ingest", "--cluster", "cut", file.toString());

        assertThat(result.exitCode()).isOne();
        assertThat(result.stderr()).contains("byte " + broken, "truncated");
        assertThat(jobs("-M", "cut", "-j", "3", "-Xn", "-o", "State")).isEqualTo("FAILED\n");
    }

    @Test
    void theRelayFeedsTheLedgerWhichCountsRedundantUpdatesAndPublishesNone() throws IOException {
        byte[] opening = Frames.recorded(MessageType.PERSIST_INIT);
        ByteBuffer.wrap(opening).put(opening.length - 9, new byte[] {'l', 'i', 'v', 'e'});
        byte[] gpuJob = Recordings.frames(Recordings.MIXED).stream()
                .filter(frame -> frame.kind() == Kind.REQUEST && frame.bytes() != null)
                .flatMap(frame -> Frames.split(frame.bytes()).stream())
                .filter(frame -> Frames.typeOf(frame) == MessageType.JOB_START
                        && Message.decode(frame, Frames.RELEASE).jobId() == 14)
                .map(frame -> Frames.with(Frames.with(frame, "uid", 0), "db_flags", 16))
                .findFirst()
                .orElseThrow();
        double redundant = metric("weir_job_start_updates_total", "redundant");
        double applied = metric("weir_job_start_updates_total", "applied");

        try (var slurmdbd = new AgreeableSlurmdbd()) {
            slurmdbd.listTres(Recordings.frames(Recordings.MIXED).get(20).bytes());
            try (var relay = relay(slurmdbd);
                    var controller = End.connect(relay.port())) {
                controller.ask(opening);
                controller.ask(Frames.blank(1486, 10));
                controller.ask(Frames.blank(1448, 10));
            }
            await().atMost(PATIENCE)
                    .until(() -> new ClusterNames(weir.log()).of("live", DbdNames.Kind.QOS, "2") != null);
            // After a reconnect slurmctld does not ask for the names again.
            try (var relay = relay(slurmdbd);
                    var controller = End.connect(relay.port())) {
                controller.ask(opening);
                for (int priority = 1; priority <= 50; priority++) {
                    controller.ask(Frames.with(gpuJob, "priority", priority));
                }
            }
        }

        await().atMost(PATIENCE).until(() -> metric("weir_job_start_updates_total", "redundant") - redundant == 49);
        assertThat(metric("weir_job_start_updates_total", "applied") - applied).isOne();
        assertThat(published("live")).singleElement().satisfies(run -> {
            assertThat(run.getReqTres()).contains("gres/gpu:a100=1");
            assertThat(run.getQos()).isEqualTo("normal");
            assertThat(run.getUserName()).isEqualTo("root");
            assertThat(run.getImported()).isFalse();
        });
        assertThat(metric("weir_relay_answered_messages_total", "")).isEqualTo(49);
        assertThat(weir.cli("status").ok()).contains("1 forwarded, 49 answered, 50 spooled, 0 unspooled");
    }

    @Test
    void jobcompTopicsThatAppearLaterAreFollowedPastABadRecord() throws Exception {
        weir.log()
                .admin()
                .createTopics(
                        List.of(new NewTopic("slurm-finish", 2, (short) 1), new NewTopic("slurm-start", 1, (short) 1)))
                .all()
                .get();
        int sent = 0;
        try (var slurm = new KafkaProducer<>(weir.kafkaProperties(), new StringSerializer(), new StringSerializer())) {
            slurm.send(new ProducerRecord<>("slurm-finish", "{\"script\":\"TOKEN=hunter2\", broken"))
                    .get();
            for (String kind : List.of("finish", "start")) {
                for (String line : Captures.lines("slurm-25.11/mixed/jobcomp-" + kind + ".jsonl")) {
                    String record = JobcompRecords.parse(line).get("payload").asText();
                    slurm.send(new ProducerRecord<>("slurm-" + kind, record.replace("\"demo\"", "\"kafka\"")))
                            .get();
                    sent++;
                }
            }
        }

        int expected = sent;
        await().atMost(PATIENCE).until(() -> metric("weir_jobcomp_records_total", "read") == expected);
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(
                                jobs("-M", "kafka", "-j", "7,35", "-n", "-o", "JobID,User,State,Start,NodeList")
                                        .lines())
                        .containsExactlyInAnyOrder(
                                "7|alice|REQUEUED|1798194778|n1",
                                "7|alice|COMPLETED|1798194788|n2",
                                "35|alice|RESIZING|1798194801|n[1-2]",
                                "35|alice|COMPLETED|1798194804|n1"));
        assertThat(weir.read(weir.topics().rejected()))
                .filteredOn(entry -> entry.value().getSource().startsWith("slurm-finish"))
                .singleElement()
                .asString()
                .contains("not valid JSON")
                .doesNotContain("hunter2");
    }

    @Test
    void jobcompTopicsMayBeOnOtherBrokersAndInLocalTime() throws Exception {
        weir.log()
                .admin()
                .createTopics(List.of(new NewTopic("elsewhere", 1, (short) 1)))
                .all()
                .get();
        try (var slurm = new KafkaProducer<>(weir.kafkaProperties(), new StringSerializer(), new StringSerializer())) {
            slurm.send(new ProducerRecord<>("elsewhere", """
                    {"jobid":1,"@submit":"2026-12-25T11:00:00","@start":"2026-12-25T11:32:57"}""")).get();
        }

        try (var other = TestWeir.create().roles(ServiceRole.WORKERS)) {
            other.set("jobcomp.topics", "elsewhere")
                    .set("jobcomp.time-zone", "Europe/Oslo")
                    .set("jobcomp.cluster", "north");
            other.set("jobcomp.properties.group.id", "other");
            weir.kafkaProperties()
                    .forEach((name, value) -> other.set(
                            name.equals("bootstrap.servers")
                                    ? "jobcomp.bootstrap-servers"
                                    : "jobcomp.properties." + name,
                            value));
            other.start();

            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(other.read(other.topics().events()))
                            .extracting(
                                    entry -> entry.key() + " " + entry.value().getStamp())
                            .containsExactly("north/1 1798194777000000"));
        }
    }

    private static Relay relay(AgreeableSlurmdbd slurmdbd) throws IOException {
        var settings = new Relay.Settings(
                new InetSocketAddress("127.0.0.1", 0),
                List.of(new InetSocketAddress("127.0.0.1", slurmdbd.port())),
                null,
                weir.spoolDir(),
                true,
                4,
                false);
        return new Relay(settings, Clock.systemUTC(), System.err::println);
    }

    private static double metric(String name, String label) {
        return weir.adminGet("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith(name) && line.contains(label))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    private static List<Run> published(String cluster) {
        assertThat(weir.service().ledger().awaitFolded(PATIENCE)).isTrue();
        return weir.readWritten(weir.topics().jobs()).stream()
                .filter(entry -> entry.key().startsWith(cluster + "/"))
                .map(entry -> entry.value())
                .toList();
    }

    private static String jobs(String... options) {
        var args = new ArrayList<>(List.of("jobs", "-a", "-D", "-P"));
        args.addAll(List.of(options));
        return weir.cli(Map.of("SLURM_TIME_FORMAT", "%s"), InputStream.nullInputStream(), args.toArray(String[]::new))
                .ok();
    }

    /** The compared columns of each line. sacct escapes nothing, so the awkward names and comments are escaped first. */
    private static List<String> rows(String output, List<String> usersTexts) {
        String text = output.replace('"', '`');
        for (String name : usersTexts) {
            String stored = name.replace('"', '`');
            text = text.replace(stored, stored.replace("|", "<pipe>").replace("\n", "<newline>"));
        }
        var lines = Arrays.stream(text.split("\n"))
                .map(line -> List.of(line.split("\\|", -1)))
                .toList();
        return lines.stream()
                .skip(1)
                .map(line -> Arrays.stream(COLUMNS.split(","))
                        .map(column -> inSeconds(line.get(lines.get(0).indexOf(column))))
                        .collect(Collectors.joining("|")))
                .toList();
    }

    private static String inSeconds(String value) {
        return value.matches("\\d{4}-\\d\\d-\\d\\dT.{8}")
                ? String.valueOf(LocalDateTime.parse(value).toEpochSecond(ZoneOffset.UTC))
                : value;
    }
}
