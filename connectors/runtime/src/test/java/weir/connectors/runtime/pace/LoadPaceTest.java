package weir.connectors.runtime.pace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoadPaceTest {
    private long now = 1_800_000_000_000L;
    private int ledgerRate = 20_000;
    private int indexRate = 50_000;
    private long appended;
    private long folded;
    private long indexed;
    private long mostUnfolded;
    private long mostUnindexed;
    private int looks;
    private final LoadPace pace = new LoadPace(this::stages, () -> Instant.ofEpochMilli(now), this::pass);

    @Test
    void millionRowsLeaveTheLedgerOneAndAHalfSecondsOfWorkAndKeepItBusy() {
        long began = now;

        load(1_000_000);

        assertThat(mostUnfolded).isLessThanOrEqualTo(ledgerRate * 3L / 2);
        assertThat((now - began) / 1000).isBetween(48L, 53L);
        assertThat(looks).isLessThan(5 * 53);
    }

    @Test
    void slowerStageBehindTheLedgerSetsThePace() {
        indexRate = 5000;

        load(200_000);

        assertThat(mostUnindexed).isLessThanOrEqualTo(4L * indexRate);
    }

    @Test
    void smallLoadAsksNothing() {
        load(LoadPace.LEAST);

        assertThat(looks).isZero();
    }

    @Test
    void roomLeftByAFastLoadIsNotKeptForTheNext() {
        load(100_000);
        pass(Duration.ofMinutes(1));
        pass(Duration.ofMinutes(1));

        assertThat(pace.room()).isBetween(1, LoadPace.LEAST);
    }

    @Test
    void loadWaitsForASlowLedgerAndGivesUpOnAStoppedOne() {
        ledgerRate = 5;
        load(LoadPace.LEAST + 1000);

        ledgerRate = 0;
        assertThatThrownBy(() -> load(10)).hasMessageContaining("the ledger is not catching up");

        ledgerRate = 1000;
        pass(Duration.ofMinutes(1));
        load(5000);
    }

    private void load(int rows) {
        for (int row = 0; row < rows; row++) {
            pace.awaitTurn();
            appended++;
            mostUnfolded = Math.max(mostUnfolded, appended - folded);
        }
    }

    private void pass(Duration time) {
        now += time.toMillis();
        indexed = Math.min(folded, indexed + indexRate * time.toMillis() / 1000);
        folded = Math.min(appended, folded + ledgerRate * time.toMillis() / 1000);
        mostUnindexed = Math.max(mostUnindexed, folded - indexed);
    }

    private List<Stage> stages() {
        looks++;
        return List.of(
                new Stage("the ledger", "events", folded, appended - folded),
                new Stage("the index", "jobs", indexed, folded - indexed));
    }
}
