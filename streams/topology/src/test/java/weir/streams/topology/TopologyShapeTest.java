package weir.streams.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.topology.testing.Pipeline.SERDES;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.streams.topology.dispatch.DispatchSettings;
import weir.streams.topology.dispatch.DispatchTopology;
import weir.streams.topology.ledger.LedgerTopology;

/** A renamed store, or a renumbered sub-topology, would strand what sites have stored. This makes it visible in review. */
class TopologyShapeTest {
    private static final Duration ANY = Duration.ofDays(1);
    private static final Pattern LIST = Pattern.compile("[\\w.-]+(, [\\w.-]+)+");

    @Test
    void ledgerIsAsCheckedIn() throws IOException {
        var topology = LedgerTopology.build(TOPICS, SERDES, ANY, null);

        assertThat(canonical(topology.describe().toString())).isEqualTo(canonical(checkedIn("ledger.txt")));
    }

    @Test
    void dispatcherIsAsCheckedIn() throws IOException {
        var topology =
                DispatchTopology.build(TOPICS, SERDES, new DispatchSettings(ANY, ANY, ANY, true, true, true, 0), null);

        assertThat(canonical(topology.describe().toString())).isEqualTo(canonical(checkedIn("dispatcher.txt")));
    }

    @Test
    void renumberedSubTopologiesAreSeen() throws IOException {
        String ledger = checkedIn("ledger.txt");
        String swapped = ledger.replace("Sub-topology: 0", "Sub-topology: x")
                .replace("Sub-topology: 1", "Sub-topology: 0")
                .replace("Sub-topology: x", "Sub-topology: 1");

        assertThat(canonical(swapped)).isNotEqualTo(canonical(ledger));
    }

    /** Lines keep their order. Only within a line does Kafka list stores and neighbours in no fixed order. */
    private static List<String> canonical(String description) {
        return description
                .lines()
                .filter(line -> !line.isBlank())
                .map(line -> LIST.matcher(line.strip()).replaceAll(list -> sorted(list.group())))
                .toList();
    }

    private static String sorted(String list) {
        return Stream.of(list.split(", ")).sorted().collect(joining(", "));
    }

    private String checkedIn(String name) throws IOException {
        try (var in = getClass().getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
