package weir.streams.topology.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.PROLOG;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.summary;
import static weir.streams.topology.testing.Pipeline.RETENTION;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.BeginReplay;
import weir.schemas.avro.CopyEvents;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.avro.TakeOver;
import weir.streams.fold.SampleEvents;
import weir.streams.topology.testing.Pipeline;

class TaskReplayTest {
    private Pipeline weir;

    @BeforeEach
    void start(@TempDir Path directory) {
        weir = new Pipeline(directory, false, false);
    }

    @AfterEach
    void stop() {
        weir.close();
    }

    @Test
    void replayPublishesOnlyWhereEachRunEndsUpUnderItsOldTimestamp() {
        weir.hear(hook(PROLOG, 5, 1), running(5, 0, 1, 2, row -> {}), ended(5, 0, 1, 11));
        var usage = weir.latest(TOPICS.usage());
        weir.advance(Duration.ofDays(3));
        weir.forgetOutput();

        weir.replay();

        assertThat(weir.values(TOPICS.jobs())).extracting(Run::getState).containsExactly("COMPLETED");
        assertThat(weir.written(TOPICS.jobs()))
                .extracting(TestRecord::timestamp)
                .containsExactly(T0 * 1000);
        assertThat(weir.written(TOPICS.steps()))
                .extracting(TestRecord::timestamp)
                .containsExactly(T0 * 1000);
        assertThat(weir.values(TOPICS.usage())).containsExactlyElementsOf(usage.values());
        assertThat(weir.storesInUse()).doesNotContain(LedgerStores.STAGED);
    }

    @Test
    void correctedFoldReplacesRunsStepsAndUsage() {
        var manySteps = IntStream.range(0, 20)
                .mapToObj(id -> SampleEvents.step("" + id, 1, 1, 1))
                .toList();
        weir.hear(
                ended(1, 0, 0, 900, row -> row.setSteps(manySteps)),
                ended(2, 0, 0, 100),
                SampleEvents.jobcomp(3, "EXPLODED", 0, 0, 5));
        weir.reinterpret(0, ended(1, 0, 0, 100));
        weir.reinterpret(1, ended(2, 7, 7, 107));
        weir.reinterpret(2, ended(3, 0, 0, 5));

        weir.replay();

        assertThat(weir.latest(TOPICS.jobs()).values())
                .extracting(Run::getRunKey, Run::getElapsedSeconds)
                .containsExactly(
                        tuple("lab/1/" + T0, 100L), tuple("lab/2/" + (T0 + 7), 100L), tuple("lab/3/" + T0, 5L));
        assertThat(weir.latest(TOPICS.steps()).values())
                .extracting(Step::getStepId)
                .containsExactly("batch", "batch", "batch");
        assertThat(weir.coreSeconds()).isEqualTo(410);
        assertThat(weir.storesInUse()).doesNotContain(LedgerStores.STEPS);
    }

    @Test
    void liveJobsAndWholeUsageGoOnThroughoutAReplayThatIsRestartedAtEveryStep() {
        weir.hearTogether(LongStream.rangeClosed(1, 1200)
                .mapToObj(id -> running(id, 0, 0, 1, row -> {}))
                .toList());
        var ended = new AtomicLong();

        weir.replay(() -> {
            weir.restart();
            // From both ends, so that some are behind the replay and some ahead of it.
            long id = ended.incrementAndGet() % 2 == 0 ? 1000 + ended.get() : 999 - ended.get();
            weir.hear(ended(id, 0, 0, 100));
            assertThat(weir.latest(TOPICS.jobs()).get("lab/" + id + "/" + T0).getComplete())
                    .isTrue();
            assertThat(weir.coreSeconds()).isEqualTo(200 * ended.get());
        });

        assertThat(ended).hasValueGreaterThan(10);
        assertThat(weir.latest(TOPICS.jobs()).values())
                .hasSize(1200)
                .filteredOn(Run::getComplete)
                .hasSize(ended.intValue());
        assertThat(weir.coreSeconds()).isEqualTo(200 * ended.get());
    }

    @Test
    void runThatHasOutlivedItsFirstEventsKeepsTheirFactsAndAnExpiredOneStaysAway() {
        weir.hear(ended(1, 0, 1, 11), ended(2, 0, 1, 11));
        weir.advance(Duration.ofDays(5));
        weir.hear(summary(2, 0, 1));
        weir.advance(Duration.ofDays(24));
        weir.hear(summary(1, 0, 1));
        weir.advance(Duration.ofDays(11));
        weir.trimLog(RETENTION.plusDays(7));
        weir.forgetOutput();

        weir.replay();

        assertThat(weir.values(TOPICS.jobs()))
                .extracting(Run::getJobId, Run::getState)
                .containsExactly(tuple(1L, "COMPLETED"));
        assertThat(weir.coreSeconds()).isEqualTo(40);
    }

    @Test
    void taskThatLacksSomeCopiesDoesNotTakeOver() {
        weir.hear(ended(1, 0, 1, 11), ended(1, 0, 1, 11));
        weir.forgetOutput();

        weir.command(new BeginReplay(1L));
        weir.command(new CopyEvents(1L, 1L, 2L, List.of()));
        weir.command(new TakeOver(1L, 2L, 0L));

        assertThat(weir.records(TOPICS.jobs())).isEmpty();
        assertThat(weir.values(TOPICS.clusterFacts()).get(2).getNames())
                .containsEntry("copied", "0")
                .containsEntry("publishing", "false");
    }
}
