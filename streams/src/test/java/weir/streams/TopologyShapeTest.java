package weir.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.testing.Pipeline.SERDES;
import static weir.streams.testing.Pipeline.TOPICS;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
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

        assertThat(lines(topology.describe().toString()))
                .containsExactlyInAnyOrderElementsOf(lines(checkedIn("ledger.txt")));
    }

    @Test
    void dispatcherIsAsCheckedIn() throws IOException {
        var topology =
                DispatchTopology.build(TOPICS, SERDES, new DispatchSettings(ANY, ANY, ANY, true, true, true, 0), null);

        assertThat(lines(topology.describe().toString()))
                .containsExactlyInAnyOrderElementsOf(lines(checkedIn("dispatcher.txt")));
    }

    /** Kafka lists a node's stores and neighbours in no fixed order. */
    private static List<Set<String>> lines(String description) {
        return description
                .lines()
                .filter(line -> !line.isBlank())
                .map(line -> Set.copyOf(List.of(line.strip().split("[\\s,\\[\\]()]+"))))
                .toList();
    }

    private String checkedIn(String name) throws IOException {
        try (var in = getClass().getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
