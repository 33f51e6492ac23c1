package weir.streams.topology.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.schemas.avro.MailType.ENDED;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.mail;
import static weir.streams.topology.dispatch.LoneDispatcher.ended;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.streams.topology.testing.Pipeline;

class DispatcherInputTest {

    @TempDir
    private Path directory;

    private LoneDispatcher weir;

    @AfterEach
    void stop() {
        weir.close();
    }

    @BeforeEach
    void start() {
        weir = new LoneDispatcher(directory, false, false);
    }

    @Test
    void runsThatMakeNoSenseAreRejectedWithTheirReasons() {
        for (var run : List.of(
                ended(1, 0).setState("EXPLODED"),
                ended(2, 0).setSuspensions("soon"),
                ended(3, 0).setRunKey("three").setSubmitTime(null),
                ended(4, 0).setCluster("x".repeat(600_000)),
                ended(5, 0).setComment("x".repeat(1_040_000)))) {
            weir.pipe(TOPICS.jobs(), run.getRunKey(), run.build(), weir.now);
        }

        assertThat(reasons())
                .satisfiesExactly(
                        reason -> assertThat(reason).endsWith("has the unknown state \"EXPLODED\""),
                        reason -> assertThat(reason).endsWith("has the unknown suspensions \"soon\""),
                        reason -> assertThat(reason).endsWith("has the unknown run_key \"three\""),
                        reason -> assertThat(reason).contains("names another cluster"),
                        reason -> assertThat(reason)
                                .containsPattern(
                                        "the limit is 1000000 \\(only the first 900000 of \\d+ bytes are kept\\)$"));
        assertThatMailFlows();
    }

    @Test
    void requestsThatCannotBeStoredAreRejected() {
        weir.ask(MailRequest.newBuilder(mail(ENDED, 1, 0))
                .setId("x".repeat(600_000))
                .build());
        weir.ask(mail(ENDED, 2, 0, "LONG", "x".repeat(1_040_000)));

        assertThat(reasons()).hasSize(2).allMatch(reason -> reason.contains("the limit is"));
        assertThatMailFlows();
    }

    @Test
    void requestWithAStateThatOnlySlurmKnowsStillGetsItsMail() {
        weir.ask(MailRequest.newBuilder(mail(ENDED, 1, 0))
                .setState("SPECIAL_EXIT")
                .build());
        weir.pass(6);

        assertThat(weir.takeNotices()).hasSize(1);
        assertThat(reasons()).isEmpty();
    }

    @Test
    void mailTooLargeForItsRunsGoesWithoutTheirLongTexts() {
        for (long offset = 0; offset < 30; offset++) {
            weir.publish(ended(100 + offset, 0)
                    .setHetJobId(100L)
                    .setHetJobOffset(offset)
                    .setNodeList("n".repeat(38_000)));
        }
        weir.ask(MailRequest.newBuilder(mail(ENDED, 100, 0)).setHetJobId(100L).build());
        weir.pass(6);

        assertThat(weir.takeNotices().get(0).getRuns())
                .hasSize(30)
                .allMatch(run -> run.getNodeList() == null && run.getCpuEfficiency() == 50);
    }

    @Test
    void mailTooLargeEvenSoIsRejectedAndCanBeAskedForAgain() {
        weir.publish(ended(1, 0).setDisplayId("1".repeat(600_000)));
        weir.ask(mail(ENDED, 1, 0, "LONG", "x".repeat(600_000)));
        assertThat(reasons()).singleElement().asString().startsWith("the mail cannot be written");
        assertThat(weir.takeNotices()).isEmpty();

        weir.publish(ended(1, 0));
        weir.ask(mail(ENDED, 1, 0, "LONG", "x".repeat(600_000)));
        assertThat(weir.takeNotices()).hasSize(1);
    }

    @Test
    void noMixOfOddValuesStopsIt() {
        var random = new Random(13);
        List<Long> numbers = List.of(Long.MIN_VALUE, -1L, 0L, 1L, 2L, 4_000_001L, T0, Long.MAX_VALUE);
        List<String> texts = List.of(
                "",
                "|",
                "-1",
                "1-3",
                "0x",
                "9".repeat(30),
                "99999999999999-00:00:00",
                "x" + ",1".repeat(20_000),
                "\uffff");
        for (int round = 0; round < 400; round++) {
            Run run = ended(1 + random.nextInt(2), 0).build();
            MailRequest request = mail(
                    MailType.values()[random.nextInt(4)],
                    1 + random.nextInt(2),
                    0,
                    "SLURM_JOB_RUN_TIME",
                    texts.get(random.nextInt(texts.size())),
                    "SLURM_ARRAY_TASK_COUNT",
                    texts.get(random.nextInt(texts.size())));
            request.setId("mail" + round);
            request.setArraySummary(random.nextBoolean());
            for (var record : List.of(run, request)) {
                for (var field : record.getSchema().getFields()) {
                    String type = field.schema().toString();
                    if (random.nextInt(field.schema().isNullable() ? 3 : 20) == 0 && !type.contains("map")) {
                        if (type.contains("long")) {
                            record.put(field.pos(), numbers.get(random.nextInt(numbers.size())));
                        } else if (type.contains("string") && !field.name().equals("suspensions")) {
                            record.put(field.pos(), texts.get(random.nextInt(texts.size())));
                        }
                    }
                }
            }
            weir.pipe(TOPICS.jobs(), run.getRunKey(), run, weir.now);
            weir.ask(request);
            weir.advance(Duration.ofSeconds(1));
        }
        weir.advance(Pipeline.DEADLINE);

        assertThat(weir.keys("waiting-mail")).isEmpty();
        assertThat(weir.takeNotices()).hasSizeGreaterThan(200);
        assertThatMailFlows();
    }

    private void assertThatMailFlows() {
        weir.publish(ended(77, 0));
        weir.ask(mail(ENDED, 77, 0));
        assertThat(weir.takeNotices())
                .extracting(notice -> notice.getRuns().get(0).getJobId())
                .containsExactly(77L);
    }

    private List<String> reasons() {
        return weir.take(TOPICS.rejected()).stream()
                .map(entry -> entry.value.getReason())
                .toList();
    }
}
