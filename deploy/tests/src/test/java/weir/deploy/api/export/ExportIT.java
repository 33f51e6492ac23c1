package weir.deploy.api.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.notify.outbox.Resend;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.slurm.writeback.Destination;
import weir.connectors.slurm.writeback.WriteBackWorker;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.Topics;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.Tick;
import weir.schemas.avro.WriteBack;
import weir.streams.views.alerts.Alerts;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;
import weir.streams.views.nodes.NodeEvents;

/** What an export carries besides the events, and what becomes of a damaged one. Each Weir has its own prefix on one broker. */
class ExportIT {
    private static final int MOST_RECIPIENTS = 3;
    private static final MadeUpJobs JOBS = new MadeUpJobs();
    private static final NodeEvent OUTAGE = new NodeEvent("lab", "c1", 100L, 200L, "DOWN", "no power", "root", false);

    @TempDir
    static Path dir;

    private static TestWeir source;
    private static Path export;

    @BeforeAll
    static void exportMailAtEveryStage() {
        source = TestWeir.create()
                .roles(ServiceRole.AGENT)
                .set("kafka.partitions", 2)
                .start();
        KafkaLog log = source.log();
        Topics topics = log.topics();
        for (long id = 1; id <= 4; id++) {
            log.append(topics.events(), null, 1_790_000_000_000L + id, "lab/" + id, JOBS.ended(id));
            log.append(topics.mailRequests(), "lab/" + id, JOBS.mail(id));
        }
        log.appendToEveryPartition(Events.of("", 0, 1, new Tick()));
        for (long id = 1; id <= 3; id++) {
            MailRequest request = JOBS.mail(id);
            log.append(
                    topics.outbox(),
                    request.getId(),
                    new Outgoing(
                            request.getId(),
                            0L,
                            Notice.newBuilder().setRequest(request).build()));
        }
        log.append(topics.deliveries(), "m1", receipt(1).setOutcome("sent").build());
        log.append(
                topics.deliveries(),
                "m2",
                receipt(2)
                        .setOutcome("digested")
                        .setDigestId("a digest that has not gone yet")
                        .build());
        var withdrawn = new NodeEvent("lab", "c2", 100L, null, "DOWN", "purged", "root", false);
        List.of(OUTAGE, withdrawn).forEach(event -> NodeEvents.append(log, event));
        log.append(topics.nodeEvents(), NodeEvents.key(withdrawn), null);
        // Both were meant for offset 0, so the second is void.
        for (String id : List.of("alert/valid", "alert/void")) {
            Alert round = Alerts.of(AlertKind.SUMMARY, new TimeRange(0, 100), 100, List.of());
            round.setId(id);
            log.append(topics.alerts(), "", round);
        }
        log.flush();
        export = dir.resolve("weir.avro");
        source.cli("export", export.toString()).ok();
    }

    @AfterAll
    static void stop() {
        source.close();
    }

    @Test
    void onlyUnfinishedMailIsCarriedAndLoadingTwiceDoesNotDoubleIt() throws IOException {
        try (TestWeir target = emptyWeir("twice.")) {
            assertThat(target.cli("ingest", export.toString()).ok())
                    .contains("4 events and 2 receipts and 3 pending messages");
            target.cli("ingest", export.toString()).ok();

            awaitComposed(target);
            assertThat(target.read(target.topics().outbox()))
                    .extracting(TopicRecord::key)
                    .containsExactly(
                            JOBS.mail(2).getId(),
                            JOBS.mail(3).getId(),
                            JOBS.mail(4).getId());
            assertThat(target.read(target.topics().mailRequests()))
                    .extracting(TopicRecord::value)
                    .containsExactly(JOBS.mail(4));
            assertThat(target.read(target.topics().deliveries())).hasSize(2);
            assertThat(target.read(target.topics().nodeEvents()))
                    .extracting(TopicRecord::value)
                    .containsExactly(OUTAGE);
            assertThat(target.read(target.topics().alerts()))
                    .isNotEmpty()
                    .allMatch(entry -> Alerts.isValid(entry) && entry.value().getImported())
                    .extracting(entry -> entry.value().getId())
                    .containsOnly("alert/valid");
            assertThat(target.read(target.topics().events()))
                    .extracting(TopicRecord::timestamp, TopicRecord::value)
                    .contains(tuple(1_790_000_000_003L, JOBS.ended(3)));
        }
        assertThat(Files.getPosixFilePermissions(export)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void waitingPostsAreCarriedWithoutTheMailThatHasGone() {
        try (TestWeir posting = emptyWeir("posting.");
                TestWeir target = emptyWeir("posted.")) {
            posting.stop();
            for (String name : List.of("up", "down")) {
                posting.set("webhooks." + name + ".url", source.url()).set("webhooks." + name + ".format", "slack");
            }
            posting.start().cli("ingest", export.toString()).ok();
            awaitComposed(posting);
            KafkaLog log = posting.log();
            log.append(
                    log.topics().deliveries(),
                    "m3",
                    receipt(3).setOutcome("sent").build());
            log.append(
                    log.topics().deliveries(),
                    "m3",
                    receipt(3)
                            .setKind("webhook")
                            .setRecipient("up")
                            .setOutcome("sent")
                            .build());
            log.flush();
            String file = dir.resolve("posting.avro").toString();

            posting.cli("export", file).ok();
            target.cli("ingest", file).ok();

            assertThat(target.read(target.topics().outbox()))
                    .extracting(TopicRecord::key)
                    .containsExactly(
                            JOBS.mail(2).getId(),
                            new Resend(JOBS.mail(3).getId(), 0, "webhook", "down").id(),
                            JOBS.mail(4).getId());
        }
    }

    @Test
    void aWriteBackIsPendingUntilEveryDestinationHasIt() {
        KafkaLog log = source.log();
        List<String> destinations = List.of(Destination.ADMIN_COMMENT, Destination.TABLES);
        Position passed = appendWriteBack("passed", List.of());
        appendWriteBack("done", destinations);
        appendWriteBack("half-done", List.of(Destination.ADMIN_COMMENT));
        appendWriteBack("not-begun", List.of());
        var outbox = new TopicPartition(log.topics().outbox().name(), passed.partition());
        for (String destination : destinations) {
            KafkaCalls.untilAnswered(() -> log.admin()
                    .alterConsumerGroupOffsets(
                            log.topics().prefix() + WriteBackWorker.group(destination),
                            Map.of(outbox, new OffsetAndMetadata(passed.offset() + 1)))
                    .all());
        }

        assertThat(PendingMail.of(log, List.of(), destinations, MOST_RECIPIENTS, Instant.now())
                        .outbox())
                .filteredOn(entry -> entry.value().getBody() instanceof WriteBack)
                .extracting(TopicRecord::key)
                .containsExactly("half-done", "not-begun");
    }

    @Test
    void aDigestedMailIsPendingUntilItsDigestHasGone() {
        KafkaLog log = source.log();
        MailRequest request = JOBS.mail(5);
        log.append(
                log.topics().outbox(),
                request.getId(),
                new Outgoing(
                        request.getId(),
                        0L,
                        Notice.newBuilder().setRequest(request).build()));
        log.append(
                log.topics().deliveries(),
                "m5",
                receipt(5).setOutcome("digested").setDigestId("d5").build());
        log.flush();
        assertThat(PendingMail.of(log, List.of(), List.of(), MOST_RECIPIENTS, Instant.now())
                        .outbox())
                .extracting(TopicRecord::key)
                .contains(request.getId());

        log.append(
                log.topics().deliveries(),
                "d5",
                receipt(5)
                        .setMessageId("d5")
                        .setOutgoingId("d5")
                        .setOutcome("sent")
                        .build());
        log.flush();
        assertThat(PendingMail.of(log, List.of(), List.of(), MOST_RECIPIENTS, Instant.now())
                        .outbox())
                .extracting(TopicRecord::key)
                .doesNotContain(request.getId());
    }

    @Test
    void aMailIsPendingUntilEachOfItsRecipientsHasIt() {
        MailRequest request = JOBS.mail(6);
        request.setRecipients("ada@example.org; bo@example.org cy@example.org");
        String first = request.getId();
        String retry = Resend.after(first, "mail", "cy@example.org").id();
        KafkaLog log = source.log();
        for (String id : List.of(first, retry)) {
            log.append(
                    log.topics().outbox(),
                    id,
                    new Outgoing(id, 0L, Notice.newBuilder().setRequest(request).build()));
        }

        assertThat(pendingAfter(first, "ada@example.org", "bo@example.org", "bo@example.org"))
                .contains(first, retry);
        assertThat(pendingAfter(first, "cy@example.org")).contains(retry).doesNotContain(first);
        assertThat(pendingAfter(retry, "cy@example.org")).doesNotContain(first, retry);
    }

    @Test
    void aMailToTooManyIsPendingOnlyUntilTheFirstOfThemHaveIt() {
        MailRequest request = JOBS.mail(7);
        request.setRecipients("ada,bo,cy,di,ed");
        String id = request.getId();
        KafkaLog log = source.log();
        log.append(
                log.topics().outbox(),
                id,
                new Outgoing(id, 0L, Notice.newBuilder().setRequest(request).build()));

        assertThat(pendingAfter(id, "(the rest)", "ada", "bo")).contains(id);
        assertThat(pendingAfter(id, "cy")).doesNotContain(id);
    }

    @Test
    void damagedExportIsNeverTakenForWhole() throws IOException {
        byte[] whole = Files.readAllBytes(export);
        try (TestWeir target = emptyWeir("damaged.")) {
            for (int fromEnd : new int[] {1, 10, 25, 100, 300}) {
                byte[] flipped = whole.clone();
                flipped[whole.length - fromEnd] ^= 0x20;
                for (byte[] damaged : List.of(flipped, Arrays.copyOf(whole, whole.length - fromEnd))) {
                    TestWeir.Result result = target.cli(Map.of(), new ByteArrayInputStream(damaged), "ingest", "-");

                    assertThat(result.exitCode()).isEqualTo(1);
                    assertThat(result.stderr()).containsAnyOf("cut short", "damaged");
                }
            }
            assertThat(target.read(target.topics().events()))
                    .allMatch(entry -> entry.value().getBody() instanceof Tick);
        }
    }

    /** The ids of what is pending once these recipients have a receipt. */
    private static List<String> pendingAfter(String outgoingId, String... recipients) {
        KafkaLog log = source.log();
        for (String recipient : recipients) {
            Delivery receipt = receipt(6)
                    .setOutgoingId(outgoingId)
                    .setRecipient(recipient)
                    .setOutcome("sent")
                    .build();
            log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);
        }
        log.flush();
        return PendingMail.of(log, List.of(), List.of(), MOST_RECIPIENTS, Instant.now()).outbox().stream()
                .map(TopicRecord::key)
                .toList();
    }

    private static Position appendWriteBack(String id, List<String> doneAt) {
        KafkaLog log = source.log();
        Run run = SampleRuns.completed(1, 100, 200).build();
        var appended = log.append(log.topics().outbox(), id, new Outgoing(id, 0L, new WriteBack(run)));
        for (String destination : doneAt) {
            Delivery receipt = receipt(1)
                    .setMessageId(id + "/" + destination)
                    .setOutgoingId(id)
                    .setKind(WriteBackWorker.KIND)
                    .setRecipient(destination)
                    .setOutcome("written")
                    .build();
            log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);
        }
        log.flush();
        return appended.join();
    }

    /** The one request that the export holds becomes a mail. */
    private static void awaitComposed(TestWeir weir) {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.latest(weir.topics().outbox())
                        .containsKey(JOBS.mail(4).getId()));
    }

    private static TestWeir emptyWeir(String prefix) {
        return TestWeir.create()
                .roles(ServiceRole.API, ServiceRole.PROCESSOR)
                .set("stats.window", "100ms")
                .brokerOf(source)
                .set("kafka.topic-prefix", prefix)
                .set("kafka.partitions", 1)
                .start();
    }

    private static Delivery.Builder receipt(long id) {
        return Delivery.newBuilder()
                .setMessageId("m" + id)
                .setOutgoingId(JOBS.mail(id).getId())
                .setKind("mail")
                .setCluster("lab")
                .setJobId(id)
                .setDeliveredTime(0);
    }
}
