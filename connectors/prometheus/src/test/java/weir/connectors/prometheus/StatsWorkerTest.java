package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;

class StatsWorkerTest {
    @Test
    void statusCountsOneSummaryInTheSingular() {
        var upstream = new Upstream("prometheus", new Backoff(Duration.ZERO, Duration.ZERO), () -> Instant.EPOCH);

        assertThat(StatsWorker.describe(upstream, 1, 0)).isEqualTo("1 summary");
        assertThat(StatsWorker.describe(upstream, 2, 1)).isEqualTo("2 summaries, 1 put off");
    }
}
