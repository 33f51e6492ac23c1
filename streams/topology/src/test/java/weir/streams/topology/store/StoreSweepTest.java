package weir.streams.topology.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.state.KeyValueStore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.streams.avro.SentMail;

class StoreSweepTest {
    private static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

    private final List<String> visited = new ArrayList<>();
    private final List<Instant> times = new ArrayList<>();
    private Consumer<String> onVisit = key -> {};

    @TempDir
    private Path directory;

    private TopologyTestDriver driver;
    private KeyValueStore<String, SentMail> store;

    @BeforeEach
    void start() {
        var builder = new StreamsBuilder();
        builder.stream("unused", Consumed.with(Serdes.String(), Serdes.String()))
                .process(StatefulProcessor.<String, Void>of(
                        Set.of(StateStores.onDisk("swept", SentMail.class), StoreSweep.places("places")), context -> {
                            KeyValueStore<String, SentMail> swept = context.getStateStore("swept");
                            StoreSweep.schedule(context, "places", swept, (entry, now) -> {
                                visited.add(entry.key);
                                times.add(Instant.ofEpochMilli(now));
                                onVisit.accept(entry.key);
                            });
                            return record -> {};
                        }));
        var properties = new Properties();
        properties.put(StreamsConfig.STATE_DIR_CONFIG, directory.toString());
        driver = new TopologyTestDriver(builder.build(), properties, START);
        store = driver.getKeyValueStore("swept");
    }

    @AfterEach
    void stop() {
        driver.close();
    }

    @Test
    void visitorIsCalledAfterAMinuteWithTheTime() {
        put(keys(0, 1));

        assertThat(after(Duration.ofSeconds(59))).isEmpty();
        assertThat(after(Duration.ofSeconds(1))).isEqualTo(keys(0, 1));
        assertThat(times).containsExactly(START.plusSeconds(60));
    }

    @Test
    void largeStoreIsVisitedInSlicesAndThenFromTheStart() {
        put(keys(0, 1200));

        assertThat(nextSlice()).isEqualTo(keys(0, 500));
        assertThat(nextSlice()).isEqualTo(keys(500, 1000));
        assertThat(nextSlice()).isEqualTo(keys(1000, 1200));
        assertThat(nextSlice()).isEqualTo(keys(0, 500));
    }

    @Test
    void storeThatEndsWithAFullSliceIsVisitedAgain() {
        put(keys(0, 500));

        assertThat(nextSlice()).isEqualTo(keys(0, 500));
        assertThat(nextSlice()).isEmpty();
        assertThat(nextSlice()).isEqualTo(keys(0, 500));
    }

    @Test
    void visitorThatDeletesMissesNothing() {
        put(keys(0, 700));
        onVisit = store::delete;

        assertThat(nextSlice()).isEqualTo(keys(0, 500));
        assertThat(nextSlice()).isEqualTo(keys(500, 700));
        assertThat(nextSlice()).isEmpty();
    }

    @Test
    void entryAddedBehindTheSweepWaitsForTheNextRound() {
        put(keys(1, 501));
        nextSlice();
        String justAhead = keys(500, 501).get(0) + "/step";
        put(List.of(keys(0, 1).get(0), justAhead));

        assertThat(nextSlice()).containsExactly(justAhead);
        assertThat(nextSlice()).isEqualTo(keys(0, 500));
    }

    @Test
    void longPauseIsFollowedByOneSliceOnly() {
        put(keys(0, 1200));

        assertThat(after(Duration.ofHours(1))).isEqualTo(keys(0, 500));
    }

    @Test
    void sweepGoesOnWhereItWasAfterARestart() {
        put(keys(0, 1200));
        nextSlice();
        var places = new HashMap<String, String>();
        StateStores.forEach(driver.<String, String>getKeyValueStore("places"), "", places::put);

        // The driver keeps nothing when it closes, so the stores are restored by hand.
        stop();
        start();
        put(keys(0, 1200));
        places.forEach(driver.<String, String>getKeyValueStore("places")::put);

        assertThat(nextSlice()).isEqualTo(keys(500, 1000));
    }

    private List<String> nextSlice() {
        return after(Duration.ofMinutes(1));
    }

    private List<String> after(Duration time) {
        visited.clear();
        driver.advanceWallClockTime(time);
        return List.copyOf(visited);
    }

    private void put(List<String> keys) {
        keys.forEach(key -> store.put(key, new SentMail(0L, 0L)));
    }

    private static List<String> keys(int from, int to) {
        return IntStream.range(from, to).mapToObj("lab/%04d"::formatted).toList();
    }
}
