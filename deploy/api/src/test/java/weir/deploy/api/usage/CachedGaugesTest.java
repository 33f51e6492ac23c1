package weir.deploy.api.usage;

import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.metrics.model.snapshots.Labels;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.status.Gauges;

class CachedGaugesTest {
    private final Table table = new Table();
    private final CachedGauges gauges = new CachedGauges(table, () -> Instant.EPOCH);

    @Test
    void aTableThatIsStillBeingLoadedGivesNoGauges() throws InterruptedException {
        gauges.refresh();
        assertThat(gauges.collect()).isEmpty();

        table.loaded = true;
        gauges.refresh();
        assertThat(gauges.collect()).hasSize(1);
    }

    @Test
    void onlyAChangeIsAddedUpAgain() throws InterruptedException {
        table.loaded = true;
        assertThat(gauges.refresh()).isEqualTo(Duration.ofMinutes(1));
        assertThat(gauges.refresh()).isZero();
        assertThat(table.sums).isEqualTo(1);

        table.offset++;
        gauges.refresh();
        assertThat(table.sums).isEqualTo(2);
    }

    private static final class Table implements CachedGauges.Source {
        boolean loaded;
        long offset;
        int sums;

        @Override
        public boolean isLoaded() {
            return loaded;
        }

        @Override
        public Object version(long now) {
            return offset;
        }

        @Override
        public CachedGauges.Result sumUp(long now) {
            var gauges = new Gauges();
            gauges.add("sums", "How often the table was added up.", Labels.EMPTY, ++sums);
            return new CachedGauges.Result(gauges.snapshots(), Duration.ofMinutes(1));
        }
    }
}
