package weir.streams.topology.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.EPILOG;
import static weir.schemas.avro.HookKind.PROLOG;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.imported;
import static weir.streams.fold.SampleEvents.pending;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.summary;
import static weir.streams.topology.testing.Pipeline.RETENTION;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Topic;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.topology.testing.Pipeline;

class RetentionTest {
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
    void fileLoadedAgainAfterItsRunsExpiredIsShownAndNotChargedAgain() {
        var file = LongStream.rangeClosed(1, 100)
                .mapToObj(id -> imported(ended(id, -3600, -3600, 0)))
                .toList();
        for (int load = 1; load <= 3; load++) {
            weir.hearTogether(file);

            assertThat(weir.values(TOPICS.jobs())).hasSize(100 * load);
            assertThat(weir.coreSeconds()).isEqualTo(720_000);
            expireAll();
        }
        assertThat(weir.records(TOPICS.jobs()))
                .as("expiry writes no tombstone")
                .noneMatch(record -> record.value == null);
    }

    @Test
    void expiredRunIsCorrectedByBetterWordAndNotByWorse() {
        weir.hear(ended(1, 0, 0, 100), ended(2, 0, 0, 100), ended(3, 0, 0, 100));
        expireAll();
        weir.tick();

        weir.hear(
                imported(running(1, 0, 0, 50, row -> {})),
                imported(ended(2, 0, 0, 100, row -> row.setAllocTres(null))));
        assertThat(weir.coreSeconds()).isEqualTo(600);
        weir.hear(imported(ended(1, 0, 0, 100)), imported(ended(3, 0, 0, 90)));
        assertThat(weir.coreSeconds()).isEqualTo(580);
    }

    @Test
    void expiredRunIsKnownUnderItsOtherKey() {
        weir.hear(hook(PROLOG, 1, 3), hook(EPILOG, 1, 102), ended(2, 0, 0, 100));
        expireAll();

        weir.hear(ended(1, 0, 0, 100), ended(2, 0, 0, 100, row -> row.setSubmitTime(null)), ended(2, 100, 101, 111));

        assertThat(weir.latest(TOPICS.usage()).values())
                .extracting(Usage::getRunsStarted, Usage::getRunSeconds)
                .containsExactly(tuple(3L, 210L));
    }

    @Test
    void runHeardAgainOnDay29IsPublishedAgainWithItsStepsAndKeptUntilDay59() {
        weir.hear(ended(1, 0, 1, 11));
        weir.advance(Duration.ofHours(1));
        weir.hear(ended(1, 0, 1, 11));
        weir.advance(Duration.ofDays(29).minusHours(1));

        weir.hear(ended(1, 0, 1, 11));

        assertThat(days(TOPICS.jobs())).containsExactly(0L, 29L);
        assertThat(days(TOPICS.steps())).containsExactly(0L, 29L);
        weir.advance(Duration.ofDays(29));
        assertThat(weir.storesInUse()).contains(LedgerStores.HISTORIES);
        weir.advance(Duration.ofDays(2));
        assertThat(weir.storesInUse()).doesNotContain(LedgerStores.HISTORIES);
    }

    @Test
    void stepsLastAsLongAsTheirRun() {
        weir.hear(ended(1, 0, 1, 11));
        weir.advance(Duration.ofDays(20));

        weir.hear(summary(1, 0, 1));

        assertThat(days(TOPICS.steps())).containsExactly(0L, 20L);
    }

    @Test
    void unfinishedRunNeverLeavesTheTopic() {
        weir.hear(pending(1, 0, 0, row -> {}));

        for (int day = 0; day < 70; day++) {
            weir.advance(Duration.ofDays(1));
        }

        assertThat(days(TOPICS.jobs())).containsExactly(0L, 23L, 46L, 69L);
    }

    @Test
    void inheritedTotalOfAnOldHourStandsUntilTheLedgerHasReachedIt() {
        long old = -40 * 86_400;
        var inherited = UsageTotals.empty("lab", T0 + old, "1001", null, null);
        inherited.setRunsStarted(2);
        inherited.setRunSeconds(200);
        inherited.setCoreSeconds(400);
        weir.command(new InheritUsage(inherited.getUsageKey(), inherited, false));

        for (long id = 1; id <= 3; id++) {
            assertThat(weir.coreSeconds()).isEqualTo(400);
            weir.hear(imported(ended(id, old, old, old + 100)));
        }

        assertThat(weir.coreSeconds()).isEqualTo(600);
    }

    private void expireAll() {
        weir.advance(RETENTION.plusDays(1));
        assertThat(weir.storesInUse()).doesNotContain(LedgerStores.HISTORIES);
        weir.restart();
    }

    private List<Long> days(Topic<?> topic) {
        return weir.written(topic).stream()
                .map(record -> (record.timestamp() / 1000 - T0) / 86_400)
                .toList();
    }
}
