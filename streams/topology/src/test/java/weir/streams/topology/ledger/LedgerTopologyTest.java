package weir.streams.topology.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.EPILOG;
import static weir.schemas.avro.HookKind.PROLOG;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.imported;
import static weir.streams.fold.SampleEvents.jobcomp;
import static weir.streams.fold.SampleEvents.pending;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.stamp;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Events;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.Event;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Rejected;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.schemas.serde.StateSerde;
import weir.streams.fold.SampleEvents;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.testing.Pipeline;

class LedgerTopologyTest {
    private Pipeline weir;

    @BeforeEach
    void start(@TempDir Path directory) {
        weir = new Pipeline(directory, true, false);
    }

    @AfterEach
    void stop() {
        weir.close();
    }

    @Test
    void provisionalRunIsTombstonedOnceIdentifiedAndRepeatsPublishNothing() {
        weir.hear(hook(EPILOG, 5, 11), ended(5, 0, 1, 11), ended(5, 0, 1, 11), hook(EPILOG, 5, 11));

        assertThat(weir.records(TOPICS.jobs()))
                .extracting(record -> record.key, record -> record.value == null ? null : record.value.getState())
                .containsExactly(
                        tuple("lab/5/~" + (T0 + 11), "COMPLETING"),
                        tuple("lab/5/" + T0, "COMPLETED"),
                        tuple("lab/5/~" + (T0 + 11), null));
        assertThat(weir.values(TOPICS.steps())).hasSize(1);
    }

    @Test
    void batchOfNeighbouringJobsFindsTheStoredOnesWhetherTheyAreFewOrMany() {
        weir.hear(ended(1000, 0, 1, 11), ended(1050, 0, 1, 11), ended(1099, 0, 1, 11));
        for (int jobs : new int[] {100, 100, 150}) {
            weir.hearTogether(LongStream.range(1000, 1000 + jobs)
                    .mapToObj(job -> ended(job, 0, 1, 11))
                    .toList());

            assertThat(weir.records(TOPICS.jobs())).hasSize(jobs);
            assertThat(weir.runSeconds()).isEqualTo(10L * jobs);
        }
    }

    @Test
    void damagedRecordsAreSetAsideAndHoldNothingUp() {
        weir.hearBytes(TOPICS.events(), "lab/1", new byte[] {1, 2, 3});
        weir.hear(jobcomp(2, "EXPLODED", 0, 1, 2), ended(3, 0, 1, 2));
        weir.hearBytes(TOPICS.mailRequests(), "lab/1", new byte[] {0});
        weir.hearBytes(TOPICS.jobs(), "lab/1/1", new byte[] {0});

        assertThat(weir.values(TOPICS.rejected()))
                .extracting(Rejected::getSource)
                .containsExactly("weir.events-0@0", "weir.events-0@1", "weir.mail-requests-0@0", "weir.jobs-0@1");
        assertThat(weir.values(TOPICS.rejected()).get(1).getReason())
                .isEqualTo("JOBSTATE \"EXPLODED\" is not a job state");
        assertThat(weir.values(TOPICS.jobs())).extracting(Run::getJobId).containsExactly(3L);
    }

    @Test
    void coldStartClosesOpenRunsWhetherTheyAreHeardBeforeOrAfterIt() {
        var flush = DbdFlushJobs.newBuilder().setEventTime(T0 + 50).build();
        weir.hear(
                running(1, 0, 1, 2, row -> {}),
                Events.of("lab", 0, stamp(50), flush),
                running(2, 0, 1, 2, row -> {}),
                running(3, 60, 61, 62, row -> {}));

        assertThat(current().values())
                .extracting(Run::getState, Run::getEndTime)
                .containsExactly(tuple("CANCELLED", T0 + 50), tuple("CANCELLED", T0 + 50), tuple("RUNNING", null));
    }

    @Test
    void recurringJobKeepsEveryRunAcrossPages() {
        for (int round = 0; round < 2; round++) {
            for (long at = 0; at < 80 * 60; at += 60) {
                weir.hear(hook(EPILOG, 7, at + 60), ended(7, at, at + 50, at + 60));
            }
        }

        assertThat(current().values()).hasSize(80).allMatch(Run::getComplete);
        assertThat(weir.values(TOPICS.steps())).hasSize(80);
    }

    @Test
    void eventsOfOneCommitPublishTheirRunOnce() {
        weir.hearTogether(List.of(
                hook(PROLOG, 5, 1),
                running(5, 0, 1, 2, row -> {}),
                ended(6, 0, 1, 9),
                hook(EPILOG, 5, 11),
                ended(5, 0, 1, 11)));

        assertThat(weir.records(TOPICS.jobs()))
                .extracting(record -> record.key, record -> record.value.getState())
                .containsExactly(tuple("lab/5/" + T0, "COMPLETED"), tuple("lab/6/" + T0, "COMPLETED"));
        assertThat(weir.values(TOPICS.usage())).extracting(Usage::getRunSeconds).containsExactly(18L);
    }

    @Test
    void inputThatIsReadAgainAfterKafkaForgotTheOffsetsCountsOnce() {
        weir.hear(ended(1, 0, 1, 11));
        Usage correction = weir.values(TOPICS.usage()).get(0);
        weir.restart();
        weir.ledger().rewind();

        weir.ledger()
                .enqueue(
                        "test-usage-corrections-repartition",
                        correction.getUsageKey(),
                        StateSerde.of(Usage.class).encode(correction),
                        T0 * 1000);
        weir.hear(ended(1, 0, 1, 11));

        assertThat(weir.runSeconds()).isEqualTo(10);
    }

    @Test
    void coldStartClosesALongHistoryInPartsAndGoesOnAfterARestart() {
        weir.hearTogether(LongStream.rangeClosed(1, 4500)
                .mapToObj(id -> pending(id, 0, 1, row -> {}))
                .toList());
        weir.forgetOutput();

        weir.hear(Events.of(
                "lab",
                0,
                stamp(50),
                DbdFlushJobs.newBuilder().setEventTime(T0 + 50).build()));
        assertThat(current()).hasSize(2000);
        weir.restart();
        weir.advanceTo(3);

        assertThat(weir.values(TOPICS.jobs()))
                .hasSize(4500)
                .allMatch(run -> run.getState().equals("CANCELLED"));
    }

    @Test
    void runsWithLongNodeListsFillNoRecord() {
        String nodes = "n".repeat(38_000);
        var events = LongStream.range(0, 60)
                .mapToObj(run -> ended(7, run * 60, run * 60 + 1, run * 60 + 50, row -> row.setNodeList(nodes)))
                .toList();

        events.subList(0, 30).forEach(weir::hear);
        weir.hearTogether(events);
        weir.replay();

        assertThat(current().values())
                .hasSize(60)
                .allMatch(run -> run.getNodeList().equals(nodes));
        assertThat(weir.latest(TOPICS.steps())).hasSize(60);
        assertThat(weir.runSeconds()).isEqualTo(60 * 49);
        assertThat(weir.values(TOPICS.rejected())).isEmpty();
        assertThat(largestPage()).isLessThan(300_000);
    }

    @Test
    void noRecordGrowsWithARecurringJobsPast() {
        LongFunction<Event> run =
                number -> ended(7, number * 60, number * 60 + 1, number * 60 + 50, row -> row.setSteps(List.of()));
        weir.hearTogether(LongStream.range(0, 3000).mapToObj(run).toList());
        weir.forgetOutput();

        weir.hear(run.apply(0), run.apply(1500), run.apply(2999));

        assertThat(weir.records(TOPICS.jobs())).as("each finds its page").isEmpty();
        assertThat(JobPages.decode(weir.ledger()
                                .<byte[]>store(LedgerStores.HISTORIES)
                                .get("lab/7"))
                        .getPageFloors())
                .hasSize(1);
    }

    @Test
    void whatCannotBeFoldedOrStoredIsRejectedAndTheRestOfItsJobFlows() {
        String half = "x".repeat(500_000);
        weir.hearTogether(List.of(
                running(1, 0, 1, 2, row -> row.setComment(half)),
                running(1, 0, 1, 3, row -> row.setWorkDir(half)),
                running(1, 0, 1, 4, row -> row.setAccount("a".repeat(20_000))),
                ended(1, 0, 1, 11),
                ended(2, 0, 1, 11, row -> row.setSubmitTime(Long.MAX_VALUE)),
                ended(3, 0, 1, 11, row -> row.setSteps(List.of(SampleEvents.step(half, 1, 1, 1)))),
                ended(4, 0, 1, 11, row -> row.setJobName(half + half))));
        weir.replay();

        assertThat(current().values()).extracting(Run::getJobId, Run::getState).containsExactly(tuple(1L, "COMPLETED"));
        assertThat(weir.values(TOPICS.rejected()).subList(0, 5))
                .extracting(
                        Rejected::getSource, rejected -> rejected.getReason().replaceAll("\\d{7,}", "N"))
                .containsExactly(
                        tuple("weir.events-0@1", "the run would take N bytes, and the limit is 900000"),
                        tuple(
                                "weir.events-0@2",
                                "the names of the user, the account and the partition have more than 10000 characters"),
                        tuple("weir.events-0@4", "N is not a time between 1970 and 2286"),
                        tuple("weir.events-0@5", "a step's id has more than 255 characters"),
                        tuple(
                                "weir.events-0@6",
                                "the event has N bytes, and the limit is 990000 (only the first 900000 of N bytes are kept)"));
    }

    @Test
    void noDamageToAnEventStopsTheLedger() {
        var random = new Random(13);
        var serializer = Pipeline.SERDES.of(TOPICS.events()).serializer();
        var sound = List.of(
                ended(1, 0, 1, 11),
                running(2, 0, 1, 2, row -> {}),
                hook(EPILOG, 3, 11),
                jobcomp(4, "COMPLETED", 0, 1, 2));
        for (int round = 0; round < 1500; round++) {
            byte[] bytes = serializer.serialize("", sound.get(round % sound.size()));
            bytes[5 + random.nextInt(bytes.length - 5)] = (byte) random.nextInt(256);
            weir.ledger().enqueue(TOPICS.events().name(), "lab/" + round, bytes, round);
        }

        weir.hear(ended(99_999, 0, 1, 11));

        assertThat(current()).containsKey("lab/99999/" + T0);
        assertThat(weir.values(TOPICS.rejected())).hasSizeGreaterThan(100);
    }

    @Test
    void rowsRunningSince1970AreShownButNotChargedAndSaySo() {
        weir.tick();
        weir.hearTogether(LongStream.rangeClosed(1, 20)
                .mapToObj(id -> imported(running(id, 1 - T0, 2 - T0, 0, row -> row.setTimeLimit("UNLIMITED"))))
                .toList());
        weir.hear(ended(21, 1 - T0, 2 - T0, 0));

        assertThat(current()).hasSize(21);
        assertThat(weir.records(TOPICS.usage())).isEmpty();
        assertThat(weir.values(TOPICS.rejected())).hasSize(21).first().satisfies(remark -> {
            assertThat(remark.getSource()).isEqualTo("run lab/1/1");
            assertThat(remark.getReason())
                    .isEqualTo("the run is not charged: it cannot have run for 20833 days from 1970-01-01T00:00:02Z");
        });
    }

    @Test
    void runWithoutALimitInAnOldFileIsChargedAsFarAsTheFileGoes() {
        long year = 365 * 86_400;
        weir.tick();

        weir.hear(imported(running(1, -year, -year, 500 - year, row -> row.setTimeLimit("UNLIMITED"))));

        assertThat(weir.runSeconds()).isEqualTo(500);
    }

    @Test
    void manyLongRunsAreChargedOverSeveralCommits() {
        long year = 365 * 86_400;

        weir.hearTogether(LongStream.rangeClosed(1, 20)
                .mapToObj(id -> ended(id, -year, -year, 0))
                .toList());
        assertThat(weir.runSeconds()).isEqualTo(12 * year);
        weir.restart();
        weir.advanceTo(1);

        assertThat(weir.runSeconds()).isEqualTo(20 * year);
    }

    @Test
    void nothingButUsageIsStoredBeyondTheRetention() {
        weir.hear(hook(PROLOG, 1, 1), ended(1, 0, 1, 11), hook(EPILOG, 2, 11), ended(3, 0, 1, 11, row -> {
            row.setArrayJobId(3L);
            row.setArrayTaskId(0L);
            row.setSteps(IntStream.range(0, 20)
                    .mapToObj(id -> SampleEvents.step("" + id, 1, 1, 1))
                    .toList());
        }));
        weir.hear(SampleEvents.mail(MailType.ENDED, 1, 11));
        weir.hear(SampleEvents.mail(MailType.ENDED, 4, 11));
        weir.advance(Pipeline.DEADLINE.plusSeconds(1));
        weir.advance(Pipeline.RETENTION.minusDays(1));
        assertThat(weir.storesInUse()).contains("job-histories", "step-histories", "run-memory", "sent-mail");

        weir.advance(Duration.ofDays(2));
        assertThat(weir.storesInUse())
                .containsExactlyInAnyOrder("usage-totals", "usage-summed", "expired-charges", "ledger-state");
    }

    private Map<String, Run> current() {
        return weir.latest(TOPICS.jobs());
    }

    private int largestPage() {
        return StateStores.page(weir.ledger().<byte[]>store(LedgerStores.HISTORIES), "", 1000).stream()
                .mapToInt(page -> page.value.length)
                .max()
                .orElseThrow();
    }
}
