package weir.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.testing.Pipeline.SERDES;
import static weir.streams.testing.Pipeline.TOPICS;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import weir.streams.dispatch.DispatchSettings;
import weir.streams.dispatch.DispatchTopology;
import weir.streams.ledger.LedgerTopology;

/** A renamed store, or a renumbered sub-topology, would strand what sites have stored. This makes it visible in review. */
class TopologyShapeTest {
    private static final Duration ANY = Duration.ofDays(1);

    @Test
    void ledgerIsAsCheckedIn() throws IOException {
        var topology = LedgerTopology.build(TOPICS, SERDES, new LedgerTopology.Settings(ANY, 0), null);

        assertThat(topology.describe().toString()).isEqualToIgnoringWhitespace(checkedIn("ledger.txt"));
    }

    @Test
    void dispatcherIsAsCheckedIn() throws IOException {
        var topology =
                DispatchTopology.build(TOPICS, SERDES, new DispatchSettings(ANY, ANY, ANY, true, true, true), null);

        assertThat(topology.describe().toString()).isEqualToIgnoringWhitespace(checkedIn("dispatcher.txt"));
    }

    private String checkedIn(String name) throws IOException {
        try (var in = getClass().getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
