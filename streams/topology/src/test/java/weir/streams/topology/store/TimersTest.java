package weir.streams.topology.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.state.KeyValueStore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimersTest {
    private static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

    private final List<String> fired = new ArrayList<>();
    private final Map<String, Long> stored = new HashMap<>();

    @TempDir
    private Path directory;

    private TopologyTestDriver driver;
    private Instant started;

    @AfterEach
    void stop() {
        stored.clear();
        StateStores.forEach(driver.<String, Long>getKeyValueStore("timers"), "", stored::put);
        driver.close();
    }

    @Test
    void timerKeepsItsTimeAcrossARestart() {
        start(START);
        set("mail", 120);
        stop();
        start(START.plusSeconds(100));

        assertThat(after(19)).isEmpty();
        assertThat(after(1)).containsExactly("mail");
    }

    @Test
    void timerSetWhileTheClockWasADayAheadFiresAtTheNextStart() {
        start(START.plus(Duration.ofDays(1)));
        set("mail", 120);
        stop();
        start(START.plusSeconds(10));

        assertThat(after(1)).containsExactly("mail");

        set("later", 60);
        stop();
        start(START.plusSeconds(20));
        assertThat(after(1)).as("the step is acted on once").isEmpty();
    }

    @Test
    void timersFireABoundedNumberAtATimeAndLeaveNothingStored() {
        start(START);
        IntStream.range(0, 2500).forEach(number -> set("job" + number, 5));

        assertThat(after(5)).hasSize(2000);
        assertThat(after(1)).hasSize(500);
        assertThat(StateStores.page(driver.getKeyValueStore("timers"), "", 1)).isEmpty();
    }

    private void start(Instant now) {
        var builder = new StreamsBuilder();
        builder.stream("waits", Consumed.with(Serdes.String(), Serdes.Long()))
                .process(StatefulProcessor.<Long, Void>of(Set.of(Timers.store("timers")), context -> {
                    // The driver keeps nothing when it closes, so the store is restored by hand.
                    stored.forEach(context.<KeyValueStore<String, Long>>getStateStore("timers")::put);
                    var timers = new Timers(context, "timers", (key, time) -> fired.add(key), count -> {});
                    return wait -> timers.set(wait.key(), wait.timestamp() + 1000 * wait.value());
                }));
        var properties = new Properties();
        properties.put(StreamsConfig.STATE_DIR_CONFIG, directory.toString());
        driver = new TopologyTestDriver(builder.build(), properties, now);
        started = now;
    }

    private void set(String key, long seconds) {
        driver.createInputTopic(
                        "waits", Serdes.String().serializer(), Serdes.Long().serializer())
                .pipeInput(key, seconds, started);
    }

    private List<String> after(long seconds) {
        fired.clear();
        driver.advanceWallClockTime(Duration.ofSeconds(seconds));
        return List.copyOf(fired);
    }
}
