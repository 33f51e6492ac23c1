package weir.streams.topology.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.EPILOG;
import static weir.schemas.avro.HookKind.PROLOG;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.jobcomp;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.stamp;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Events;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Rejected;
import weir.schemas.avro.Run;
import weir.schemas.avro.Tick;
import weir.streams.fold.SampleEvents;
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
    void replayPublishesOnlyWhereEachRunEndsUp() {
        weir.wipeLedger(stamp(100));
        weir.hear(
                hook(PROLOG, 5, 1),
                running(5, 0, 1, 2, row -> {}),
                ended(5, 0, 1, 11),
                Events.of("", 0, stamp(99), new Tick()));
        weir.advance(Duration.ofSeconds(1));
        assertThat(weir.records(TOPICS.jobs())).isEmpty();

        weir.hear(Events.of("", 0, stamp(100), new Tick()));
        weir.advance(Duration.ofSeconds(1));

        assertThat(weir.values(TOPICS.jobs())).extracting(Run::getState).containsExactly("COMPLETED");
        assertThat(weir.values(TOPICS.steps())).hasSize(1);
    }

    @Test
    void finishedRunsExpireWithoutATombstoneAndUnfinishedOnesStay() {
        var finished = ended(1, 0, 1, 11);
        var unfinished = running(2, 0, 1, 2, row -> {});
        weir.hear(finished, unfinished);
        weir.forgetOutput();

        weir.advance(Pipeline.RETENTION.plusDays(1));
        assertThat(weir.records(TOPICS.jobs())).isEmpty();

        weir.hear(finished, unfinished);
        assertThat(weir.values(TOPICS.jobs()))
                .as("only the forgotten run is news")
                .extracting(Run::getJobId)
                .containsExactly(1L);
    }

    @Test
    void nothingButUsageIsStoredBeyondTheRetention() {
        weir.hear(hook(PROLOG, 1, 1), ended(1, 0, 1, 11), hook(EPILOG, 2, 11), ended(3, 0, 1, 11, row -> {
            row.setArrayJobId(3L);
            row.setArrayTaskId(0L);
        }));
        weir.hear(SampleEvents.mail(MailType.ENDED, 1, 11));
        weir.hear(SampleEvents.mail(MailType.ENDED, 4, 11));
        weir.advance(Pipeline.DEADLINE.plusSeconds(1));
        weir.advance(Pipeline.RETENTION.minusDays(1));
        assertThat(weir.storesInUse()).contains("job-histories", "step-histories", "run-memory", "sent-mail");

        weir.advance(Duration.ofDays(2));
        assertThat(weir.storesInUse()).containsExactly("usage-totals");
    }

    private TreeMap<String, Run> current() {
        var runs = new TreeMap<String, Run>();
        weir.records(TOPICS.jobs()).forEach(record -> runs.compute(record.key, (key, old) -> record.value));
        return runs;
    }
}
