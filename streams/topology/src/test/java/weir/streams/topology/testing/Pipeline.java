package weir.streams.topology.testing;

import com.google.common.collect.Iterables;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.test.TestRecord;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.BeginReplay;
import weir.schemas.avro.CopyEvents;
import weir.schemas.avro.Event;
import weir.schemas.avro.LedgerCommand;
import weir.schemas.avro.LoggedEvent;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.schemas.avro.TakeOver;
import weir.schemas.avro.Tick;
import weir.schemas.avro.Usage;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.SampleEvents;
import weir.streams.topology.dispatch.DispatchSettings;
import weir.streams.topology.dispatch.DispatchTopology;
import weir.streams.topology.ledger.LedgerTopology;
import weir.streams.topology.ledger.LoggedEvents;
import weir.streams.topology.store.RejectionHandler;

/** Both topologies, joined, on a clock that begins at {@link SampleEvents#T0} and moves only when told. */
public final class Pipeline implements AutoCloseable, DispatchTopology.Listener {
    public static final Topics TOPICS = new Topics(Topics.DEFAULT_PREFIX);
    public static final TopicSerdes SERDES = TopicSerdes.embedded(TOPICS);
    public static final Duration WINDOW = Duration.ofSeconds(5);
    public static final Duration DEADLINE = Duration.ofMinutes(2);
    public static final Duration RETENTION = Duration.ofDays(30);

    private final TaskDriver ledger;
    private final TaskDriver dispatcher;
    private final List<LoggedEvent> log = new ArrayList<>();
    private final Map<String, List<TestRecord<String, byte[]>>> written = new HashMap<>();
    private final List<Run> finished = new ArrayList<>();
    private long nextOffset;
    private long replays;
    private Instant now = Instant.ofEpochSecond(SampleEvents.T0);

    public Pipeline(Path directory, boolean accounting, boolean statistics) {
        var rejections = RejectionHandler.properties(TOPICS, SERDES, () -> now);
        var settings = new DispatchSettings(WINDOW, DEADLINE, RETENTION, accounting, statistics, statistics, 0);
        dispatcher = new TaskDriver(DispatchTopology.build(TOPICS, SERDES, settings, this), rejections, directory, now);
        ledger = new TaskDriver(
                LedgerTopology.build(TOPICS, SERDES, RETENTION, (kind, changed) -> {}), rejections, directory, now);
    }

    public Instant now() {
        return now;
    }

    public TaskDriver ledger() {
        return ledger;
    }

    public void restart() {
        ledger.restart();
        dispatcher.restart();
    }

    public void replay() {
        replay(() -> {});
    }

    /** Gives the commands of a replay as {@code LedgerReplay} does, and runs the action after each. */
    public void replay(Runnable meanwhile) {
        long number = ++replays;
        command(new BeginReplay(number));
        meanwhile.run();
        long logStart = log.isEmpty() ? nextOffset : log.get(0).getOffset();
        long end = nextOffset;
        long from = 0;
        for (var part : LoggedEvents.inParts(List.copyOf(log), 8000)) {
            long until = part.get(part.size() - 1).getOffset() + 1;
            command(new CopyEvents(number, from, until, part));
            from = until;
            meanwhile.run();
        }
        command(new CopyEvents(number, from, end, List.of()));
        for (boolean done = false; !done; meanwhile.run()) {
            command(new TakeOver(number, end, logStart));
            done = Boolean.parseBoolean(
                    Iterables.getLast(values(TOPICS.clusterFacts())).getNames().get("done"));
        }
    }

    public void command(SpecificRecord body) {
        var topic = TOPICS.ledgerCommands();
        ledger.enqueue(
                topic.name(),
                "",
                SERDES.of(topic).serializer().serialize(topic.name(), new LedgerCommand(body)),
                now.toEpochMilli());
        collect();
    }

    /** Has Kafka delete the events that are older than this. */
    public void trimLog(Duration kept) {
        while (!log.isEmpty() && log.get(0).getHeard() < now.minus(kept).toEpochMilli()) {
            log.remove(0);
        }
    }

    /** Puts another event in the log in this one's place, as if a corrected fold read it differently. */
    public void reinterpret(int offset, Event event) {
        log.get(offset).setContent(ByteBuffer.wrap(bytes(event)));
    }

    public void tick() {
        hear(Events.of("", 0, Events.stamp(now), new Tick()));
    }

    /** In one commit. */
    public void hearTogether(List<Event> events) {
        events.forEach(event -> append(Events.key(event), bytes(event)));
        collect();
    }

    public void hear(Event... events) {
        for (var event : events) {
            hearTogether(List.of(event));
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
        if (topic.equals(TOPICS.events())) {
            append(key, value);
        } else {
            dispatcher.enqueue(topic.name(), key, value, now.toEpochMilli());
        }
        collect();
    }

    /** In one step, forwards or back. */
    public void advance(Duration time) {
        now = now.plus(time);
        ledger.setTime(now);
        dispatcher.setTime(now);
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
                .map(record -> KeyValue.pair(record.key(), deserializer.deserialize(topic.name(), record.value())))
                .toList();
    }

    /** With their timestamps, and not decoded. */
    public List<TestRecord<String, byte[]>> written(Topic<?> topic) {
        return written.getOrDefault(topic.name(), List.of());
    }

    /** What compaction would leave of the topic. */
    public <V extends SpecificRecord> SortedMap<String, V> latest(Topic<V> topic) {
        var values = new TreeMap<String, V>();
        records(topic).forEach(record -> values.compute(record.key, (key, former) -> record.value));
        return values;
    }

    /** Without tombstones. */
    public <V extends SpecificRecord> List<V> values(Topic<V> topic) {
        return records(topic).stream()
                .map(record -> record.value)
                .filter(Objects::nonNull)
                .toList();
    }

    public long coreSeconds() {
        return totalUsage(Usage::getCoreSeconds);
    }

    public long runSeconds() {
        return totalUsage(Usage::getRunSeconds);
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
        return Stream.concat(ledger.storesInUse().stream(), dispatcher.storesInUse().stream())
                .toList();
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

    public static byte[] bytes(Event event) {
        return SERDES.of(TOPICS.events()).serializer().serialize(TOPICS.events().name(), event);
    }

    private long totalUsage(ToLongFunction<Usage> figure) {
        return latest(TOPICS.usage()).values().stream().mapToLong(figure).sum();
    }

    private void append(String key, byte[] event) {
        log.add(new LoggedEvent(nextOffset++, now.toEpochMilli(), ByteBuffer.wrap(event)));
        ledger.enqueue(TOPICS.events().name(), key, event, now.toEpochMilli());
    }

    private void collect() {
        for (var driver : List.of(ledger, dispatcher)) {
            driver.commit();
            for (var topic : TOPICS.all()) {
                var records = driver.take(topic.name());
                written.computeIfAbsent(topic.name(), name -> new ArrayList<>()).addAll(records);
                if (topic.equals(TOPICS.jobs())) {
                    records.forEach(record ->
                            dispatcher.enqueue(topic.name(), record.key(), record.value(), record.timestamp()));
                }
            }
        }
    }
}
