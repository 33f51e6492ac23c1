package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Lookup;

class MassExitDetectorTest {
    private static final Instant NOW = Instant.ofEpochSecond(1_780_000_000);

    private final MassExitDetector burst = new MassExitDetector(Duration.ofSeconds(8));

    @Test
    void aJobOnItsOwnNeitherWaitsNorIsPassedOver() {
        answer(1, row(7, "COMPLETED", true));

        assertThat(burst.isFilling(NOW)).isFalse();
        assertThat(burst.hasAnswered(lookup(7), NOW)).isFalse();
    }

    @Test
    void inABurstOnlyFinalAnswersStandAndOnlyForAWhile() {
        answer(
                50,
                row(1, "CANCELLED", true),
                row(2, "CANCELLED", false),
                row(3, "REQUEUED", true),
                row(4, "COMPLETED", true),
                row(4, "PENDING", true));

        assertThat(burst.isFilling(NOW.plusSeconds(7))).isTrue();
        assertThat(burst.isFilling(NOW.plusSeconds(8))).isFalse();
        assertThat(burst.hasAnswered(lookup(1), NOW.plusSeconds(59))).isTrue();
        assertThat(burst.hasAnswered(lookup(1), NOW.plusSeconds(60))).isFalse();
        assertThat(burst.hasAnswered(new Lookup("lab", 1L, true, 0L), NOW)).isFalse();
        for (long job = 2; job <= 5; job++) {
            assertThat(burst.hasAnswered(lookup(job), NOW)).as("job " + job).isFalse();
        }
    }

    private void answer(int jobs, JobWithSteps... rows) {
        burst.beginBatch(NOW);
        for (var row : rows) {
            burst.saw(row);
        }
        burst.endBatch(jobs, NOW);
    }

    private static JobWithSteps row(long job, String state, boolean settled) {
        var row = new AccountingRow();
        row.setState(state);
        row.setSettled(settled);
        return new JobWithSteps("lab", job, row);
    }

    private static Lookup lookup(long job) {
        return new Lookup("lab", job, false, 0L);
    }
}
