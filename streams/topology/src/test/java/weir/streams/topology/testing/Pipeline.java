package weir.streams.topology.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Event;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.SampleEvents;
import weir.streams.topology.dispatch.DispatchSettings;
import weir.streams.topology.dispatch.DispatchTopology;
import weir.streams.topology.ledger.LedgerTopology;
import weir.streams.topology.store.RejectionHandler;

/** Both topologies, joined, on a clock that begins at {@link SampleEvents#T0} and moves only when told. */
public final class Pipeline implements AutoCloseable, DispatchTopology.Listener {
    public static final Topics TOPICS = new Topics(Topics.DEFAULT_PREFIX);
    public static final TopicSerdes SERDES = TopicSerdes.embedded(TOPICS);
    public static final Duration WINDOW = Duration.ofSeconds(5);
    public static final Duration DEADLINE = Duration.ofMinutes(2);
    public static final Duration RETENTION = Duration.ofDays(30);

    private final Path directory;
    private final TopologyTestDriver dispatcher;
    private final Map<String, List<KeyValue<String, byte[]>>> written = new HashMap<>();
    private final List<Run> finished = new ArrayList<>();
    private TopologyTestDriver ledger;
    private Instant now = Instant.ofEpochSecond(SampleEvents.T0);

    public Pipeline(Path directory, boolean accounting, boolean statistics) {
        this.directory = directory;
        var settings = new DispatchSettings(WINDOW, DEADLINE, RETENTION, accounting, statistics, statistics, 0);
        dispatcher = driver(DispatchTopology.build(TOPICS, SERDES, settings, this));
        ledger = ledger(0);
    }

    /** Starts a ledger with no state, which publishes nothing before a tick with this stamp. */
    public void wipeLedger(long replayUntil) {
        ledger.close();
        ledger = ledger(replayUntil);
    }

    public void hear(Event... events) {
        for (var event : events) {
            hearBytes(
                    TOPICS.events(),
                    Events.key(event),
                    SERDES.of(TOPICS.events())
                            .serializer()
                            .serialize(TOPICS.events().name(), event));
        }
    }

    public void hear(MailRequest request) {
        var topic = TOPICS.mailRequests();
        hearBytes(
                topic,
                RunKey.job("lab", request.getJobId()),
                SERDES.of(topic).serializer().serialize(topic.name(), request));
    }

    public void hearBytes(Topic<?> topic, String key, byte[] value) {
        pipe(topic.equals(TOPICS.events()) ? ledger : dispatcher, topic, key, value);
        collect();
    }

    /** In one leap. */
    public void advance(Duration time) {
        now = now.plus(time);
        ledger.advanceWallClockTime(time);
        dispatcher.advanceWallClockTime(time);
        collect();
    }

    /** Second by second. */
    public void advanceTo(long secondsAfterT0) {
        while (now.getEpochSecond() < SampleEvents.T0 + secondsAfterT0) {
            advance(Duration.ofSeconds(1));
        }
    }

    public <V extends SpecificRecord> List<KeyValue<String, V>> records(Topic<V> topic) {
        var deserializer = SERDES.of(topic).deserializer();
        return written.getOrDefault(topic.name(), List.of()).stream()
                .map(record -> KeyValue.pair(record.key, deserializer.deserialize(topic.name(), record.value)))
                .toList();
    }

    /** Without tombstones. */
    public <V extends SpecificRecord> List<V> values(Topic<V> topic) {
        return records(topic).stream()
                .map(record -> record.value)
                .filter(Objects::nonNull)
                .toList();
    }

    public List<Notice> notices() {
        return values(TOPICS.outbox()).stream()
                .map(outgoing -> outgoing.getBody())
                .filter(Notice.class::isInstance)
                .map(Notice.class::cast)
                .toList();
    }

    public List<Run> counted() {
        return finished;
    }

    /** The names of the stores of both topologies that hold anything. */
    public List<String> storesInUse() {
        var names = new ArrayList<String>();
        for (var driver : List.of(ledger, dispatcher)) {
            for (String name : driver.getAllStateStores().keySet()) {
                try (var entries = driver.getKeyValueStore(name).all()) {
                    if (entries.hasNext()) {
                        names.add(name);
                    }
                }
            }
        }
        return names;
    }

    public void forgetOutput() {
        written.clear();
    }

    @Override
    public void finished(Run run) {
        finished.add(run);
    }

    @Override
    public void summarised(Run run) {}

    @Override
    public void waiting(String what, String task, int count) {}

    @Override
    public void close() {
        ledger.close();
        dispatcher.close();
    }

    private TopologyTestDriver ledger(long replayUntil) {
        return driver(LedgerTopology.build(
                TOPICS, SERDES, new LedgerTopology.Settings(RETENTION, replayUntil), (kind, changed) -> {}));
    }

    /** Without transactions: with them, the test driver drops what a deserialization handler sends. */
    private TopologyTestDriver driver(Topology topology) {
        var properties = new Properties();
        properties.putAll(RejectionHandler.properties(TOPICS, SERDES, () -> now));
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, "test");
        try {
            properties.put(
                    StreamsConfig.STATE_DIR_CONFIG,
                    Files.createTempDirectory(directory, "state").toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new TopologyTestDriver(topology, properties, now);
    }

    private void pipe(TopologyTestDriver driver, Topic<?> topic, String key, byte[] value) {
        driver.createInputTopic(topic.name(), new StringSerializer(), new ByteArraySerializer())
                .pipeInput(key, value, now);
    }

    private void collect() {
        for (var driver : List.of(ledger, dispatcher)) {
            for (var topic : TOPICS.all()) {
                if (driver.producedTopicNames().contains(topic.name())) {
                    var records = driver.createOutputTopic(
                                    topic.name(), new StringDeserializer(), new ByteArrayDeserializer())
                            .readKeyValuesToList();
                    written.computeIfAbsent(topic.name(), name -> new ArrayList<>())
                            .addAll(records);
                    if (topic.equals(TOPICS.jobs())) {
                        records.forEach(record -> pipe(dispatcher, topic, record.key, record.value));
                    }
                }
            }
        }
    }
}
