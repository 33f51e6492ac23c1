package weir.connectors.slurm.spool;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.health.Health;

class RelayHealthTest {
    private static final String NAME = "127.0.0.1:6819";

    @TempDir
    Path spool;

    private Instant now = Instant.parse("2026-03-02T12:00:00Z");
    private final Health health = new Health(() -> now);
    private RelayHealth relays;

    @BeforeEach
    void watch() {
        relays = new RelayHealth(spool, health, () -> now);
    }

    @Test
    void relayThatWasKilledIsDegradedUntilItReportsOrIsRetired() throws IOException {
        report("");
        assertThat(causeAfter(29)).isEmpty();
        assertThat(causeAfter(1))
                .startsWith("it is silent")
                .endsWith(RelayReport.file(spool, NAME).toString());
        report("");
        assertThat(causeAfter(0)).isEmpty();
        report("stopped=1");
        assertThat(causeAfter(0)).startsWith("it has stopped");

        Files.delete(RelayReport.file(spool, NAME));
        causeAfter(0);
        assertThat(health.readings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"unspooled,not reaching the spool", "upstream_failures,cannot reach slurmdbd"})
    void countOfFaultsMattersOnlyWhileItRises(String counter, String cause) throws IOException {
        report(counter + "=7");
        assertThat(causeAfter(0)).isEmpty();
        report(counter + "=8");
        assertThat(causeAfter(0)).contains(cause);

        now = now.plusSeconds(59);
        report(counter + "=8");
        assertThat(causeAfter(0)).contains(cause);
        assertThat(causeAfter(1)).isEmpty();
        report(counter + "=0");
        assertThat(causeAfter(0)).as("after its restart").isEmpty();
    }

    private void report(String line) throws IOException {
        Files.writeString(RelayReport.file(spool, NAME), "written=" + now.getEpochSecond() + "\n" + line);
    }

    private String causeAfter(int seconds) {
        now = now.plusSeconds(seconds);
        relays.check();
        return health.degraded().stream()
                .map(part -> requireNonNull(part.trouble()).cause())
                .collect(joining());
    }
}
