package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;
import weir.connectors.slurm.accounting.worker.Coverage.Reach;

class CoverageTest {
    private final Coverage coverage = new Coverage();

    @Test
    void aBackfillCountsOnlyTogetherWithAPollThatLeavesNoGapAfterIt() {
        coverage.backfilled("lab", reach(100, 900));
        assertThat(coverage.of("lab")).isEmpty();

        coverage.polled("lab", reach(1000, 1300));
        assertThat(coverage.of("lab")).contains(reach(1000, 1300));

        coverage.backfilled("lab", reach(100, 1400));
        coverage.backfilled("lab", reach(500, 1500));
        assertThat(coverage.of("lab")).contains(reach(100, 1400));
        assertThat(coverage.of("other")).isEmpty();
    }

    @Test
    void sacctsLocalClusterGoesByAnyName() {
        coverage.polled("", reach(1000, 1300));
        coverage.backfilled("lab", reach(100, 1400));

        assertThat(coverage.of("lab")).contains(reach(100, 1400));
    }

    private static Reach reach(long since, long logged) {
        return new Reach(since, Instant.ofEpochSecond(logged));
    }
}
