package weir.streams.topology.dispatch;

import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.topology.testing.Pipeline.SERDES;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import com.google.common.collect.Iterators;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.KeyValueStore;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.Topic;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.streams.topology.store.RejectionHandler;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.testing.Pipeline;

/** The dispatcher without a ledger, and with an index that has every run that was published. */
final class LoneDispatcher implements AutoCloseable, PastRuns, DispatchTopology.Listener {
    final List<Run> counted = new ArrayList<>();
    Instant now = Instant.ofEpochSecond(T0);
    int runsRead;

    private final Map<String, Run> index = new TreeMap<>();
    private final Map<String, Map<String, Object>> saved = new HashMap<>();
    private final Path directory;
    private final DispatchSettings settings;
    private TopologyTestDriver driver;

    LoneDispatcher(Path directory, boolean accounting, boolean statistics) {
        this.directory = directory;
        settings = new DispatchSettings(
                Pipeline.WINDOW, Pipeline.DEADLINE, Pipeline.RETENTION, accounting, statistics, false, 0);
        driver = start();
    }

    /** A complete run that ended so many seconds after T0. */
    static Run.Builder ended(long jobId, long end) {
        return Run.newBuilder()
                .setRunKey(new RunKey("lab", jobId, T0 + end - 20, false).toString())
                .setCluster("lab")
                .setJobId(jobId)
                .setDisplayId("" + jobId)
                .setJobName("sim")
                .setState("COMPLETED")
                .setComplete(true)
                .setSubmitTime(T0 + end - 20)
                .setStartTime(T0 + end - 10)
                .setEndTime(T0 + end)
                .setElapsedSeconds(10L)
                .setCpuEfficiency(50.0);
    }

    void publish(Run.Builder run) {
        publish(run, now);
    }

    void publish(Run.Builder builder, Instant heard) {
        Run run = builder.build();
        index.put(run.getRunKey(), run);
        pipe(TOPICS.jobs(), run.getRunKey(), run, heard);
    }

    /** Without the dispatcher's hearing of it. */
    void index(Run run) {
        index.put(run.getRunKey(), run);
    }

    void ask(MailRequest request) {
        pipe(TOPICS.mailRequests(), "lab/" + request.getJobId(), request, now);
    }

    <V extends SpecificRecord> void pipe(Topic<V> topic, String key, V value, Instant time) {
        driver.createInputTopic(
                        topic.name(), new StringSerializer(), SERDES.of(topic).serializer())
                .pipeInput(key, value, time);
    }

    void advance(Duration time) {
        now = now.plus(time);
        driver.advanceWallClockTime(time);
    }

    void pass(int seconds) {
        IntStream.range(0, 10 * seconds).forEach(step -> advance(Duration.ofMillis(100)));
    }

    /** The driver keeps nothing when it closes, so the stores are carried over, as their changelogs would. */
    void restart(Duration clockStep) {
        driver.getAllStateStores().keySet().forEach(name -> {
            var entries = new HashMap<String, Object>();
            StateStores.forEach(store(name), "", entries::put);
            saved.put(name, entries);
        });
        driver.close();
        now = now.plus(clockStep);
        driver = start();
    }

    <V> KeyValueStore<String, V> store(String name) {
        return driver.getKeyValueStore(name);
    }

    List<String> keys(String store) {
        return StateStores.page(store(store), "", Integer.MAX_VALUE).stream()
                .map(entry -> entry.key)
                .toList();
    }

    /** Every topic that has been written to, Streams' own included. */
    Set<String> written() {
        return driver.producedTopicNames();
    }

    /** What has come since the last call. */
    <V extends SpecificRecord> List<KeyValue<String, V>> take(Topic<V> topic) {
        return driver.createOutputTopic(
                        topic.name(), new StringDeserializer(), SERDES.of(topic).deserializer())
                .readKeyValuesToList();
    }

    List<Notice> takeNotices() {
        return take(TOPICS.outbox()).stream()
                .map(entry -> (Notice) entry.value.getBody())
                .toList();
    }

    @Override
    public List<Run> attemptsUntil(String cluster, long jobId, long time, int most) {
        return index.values().stream()
                .filter(run -> run.getJobId() == jobId && Runs.since(run) <= time)
                .toList();
    }

    @Override
    public Iterator<Run> ofId(long id) {
        return Iterators.transform(
                index.values().stream()
                        .filter(run -> Runs.leader(run) == id)
                        .toList()
                        .iterator(),
                run -> {
                    runsRead++;
                    return run;
                });
    }

    @Override
    public boolean isWhole() {
        return true;
    }

    @Override
    public void finished(Run run) {
        counted.add(run);
    }

    @Override
    public void summarised(Run run) {}

    @Override
    public void waiting(String what, String task, int count) {}

    @Override
    public void close() {
        driver.close();
    }

    private TopologyTestDriver start() {
        var properties = new Properties();
        properties.putAll(RejectionHandler.properties(TOPICS, SERDES, () -> now));
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, "test");
        properties.put(StreamsConfig.STATE_DIR_CONFIG, directory.toString());
        var started =
                new TopologyTestDriver(DispatchTopology.build(TOPICS, SERDES, settings, this, this), properties, now);
        saved.forEach((name, entries) -> entries.forEach(started.<String, Object>getKeyValueStore(name)::put));
        return started;
    }
}
