package weir.streams.topology.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.summary;
import static weir.streams.topology.testing.Pipeline.RETENTION;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.kafka.streams.state.KeyValueStore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Runs;
import weir.schemas.avro.AdoptRun;
import weir.schemas.avro.EndMigration;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.Run;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.JobHistory;
import weir.streams.fold.usage.Charges;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.topology.testing.Pipeline;

class ReleasedPagesTest {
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
    void whatTheReleaseChargedIsTakenBackEvenIfTodaysFoldSeesTheRunDifferently() {
        weir.hear(ended(1, 0, 0, 900));
        Run published = weir.values(TOPICS.jobs()).get(0);
        storeAsTheReleaseDid(history ->
                history.getFragments().get(0).getLayers().get(0).getFacts().setEndTime(T0 + 100));

        adopt(Run.newBuilder(published).setState("RUNNING").setEndTime(null).build());
        weir.restart();
        adopt(published);
        weir.command(new EndMigration());
        assertThat(weir.values(TOPICS.jobs())).hasSize(1);
        assertThat(weir.coreSeconds()).isEqualTo(1800);

        weir.hear(summary(1, 0, 0));
        assertThat(weir.coreSeconds()).isEqualTo(200);
    }

    @Test
    void jobThatIsHeardOfDuringTheMigrationIgnoresItsRunsEarlierStates() {
        weir.hear(running(1, 0, 0, 1, row -> {}), ended(1, 0, 0, 100));
        var published = weir.values(TOPICS.jobs());
        storeAsTheReleaseDid(history -> {});

        adopt(published.get(0));
        weir.hear(summary(1, 0, 0));
        adopt(published.get(1));
        weir.command(new EndMigration());
        weir.replay();

        assertThat(weir.coreSeconds()).isEqualTo(200);
    }

    @Test
    void runThatHadLeftTheTopicExpiresWithItsChargeRemembered() {
        weir.hear(ended(1, 0, 0, 100));
        storeAsTheReleaseDid(history -> {});
        weir.command(new EndMigration());

        weir.advance(RETENTION.plusDays(1));
        assertThat(weir.storesInUse()).doesNotContain(LedgerStores.HISTORIES);
        weir.hear(ended(1, 0, 0, 100));

        assertThat(weir.coreSeconds()).isEqualTo(200);
    }

    @Test
    void pageThatFilledARecordIsSplitWhenItIsNextHeardOf() {
        weir.hearTogether(LongStream.range(0, 26)
                .mapToObj(run -> ended(1, run * 60, run * 60, run * 60 + 50, row -> row.setSteps(List.of())))
                .toList());
        var published = weir.values(TOPICS.jobs());
        storeAsTheReleaseDid(history -> history.getFragments()
                .forEach(fragment -> fragment.getLayers().get(0).getFacts().setNodeList("n".repeat(38_000))));

        published.forEach(this::adopt);
        weir.command(new EndMigration());
        weir.hear(ended(1, 3000, 3000, 3050));

        assertThat(weir.values(TOPICS.rejected())).isEmpty();
        assertThat(weir.latest(TOPICS.jobs())).hasSize(27);
        assertThat(weir.coreSeconds()).isEqualTo(2700);
    }

    @Test
    void totalThatOnlyTheTopicStillHadSurvivesAReplayAndALoadOfPartOfIt() {
        long old = -40 * 86_400;
        var inherited = UsageTotals.empty("lab", T0 + old, "1001", null, null);
        inherited.setRunsStarted(2);
        inherited.setRunSeconds(200);

        weir.command(new InheritUsage(inherited.getUsageKey(), inherited, true));
        weir.replay();
        assertThat(weir.records(TOPICS.usage())).isEmpty();
        weir.hear(ended(1, old, old, old + 100));

        assertThat(weir.values(TOPICS.usage())).containsExactly(inherited);
    }

    private void storeAsTheReleaseDid(Consumer<JobHistory> change) {
        KeyValueStore<String, byte[]> store = weir.ledger().store(LedgerStores.HISTORIES);
        var history = JobPages.decode(store.get("lab/1"));
        history.setTracked(false);
        history.setPublished(Map.of());
        change.accept(history);
        store.put("lab/1", StateSerde.of(JobHistory.class).encode(history));
    }

    private void adopt(Run run) {
        weir.command(new AdoptRun(run.getRunKey(), false, Runs.ended(run), Charges.of(run)));
    }
}
