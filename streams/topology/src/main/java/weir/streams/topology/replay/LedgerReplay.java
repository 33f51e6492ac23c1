package weir.streams.topology.replay;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.BeginReplay;
import weir.schemas.avro.CopyEvents;
import weir.schemas.avro.Event;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.LoggedEvent;
import weir.schemas.avro.TakeOver;
import weir.schemas.avro.Tick;
import weir.streams.topology.ledger.LoggedEvents;
import weir.streams.topology.ledger.TaskReport;
import weir.streams.topology.processor.Generation;
import weir.streams.topology.processor.LedgerControl;

/** Starts a replay of the ledger and watches it, from any instance, and leads the ledger's tasks through it. */
public record LedgerReplay(LedgerControl ledger, KafkaLog log, Duration retention, Clock clock) {
    private static final Logger logger = LoggerFactory.getLogger(LedgerReplay.class);
    private static final Duration WATCH = Duration.ofMillis(250);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final int EVENTS_AT_ONCE = 10_000;
    private static final int BYTES_AT_ONCE = 8 << 20;
    private static final int COMMAND_BYTES = 512 * 1024;

    /** A larger event does not fit into a command, and the ledger has rejected it. */
    private static final int LARGEST_EVENT = KafkaLog.MAX_VALUE_BYTES - 1000;

    public long events() {
        return Position.behind(logStart(), log.endOffsets(log.topics().events()));
    }

    public void start() {
        ledger.replay();
    }

    public ReplayProgress progress() {
        long generation = ledger.latest().number();
        if (ledger.isFinished(generation)) {
            return new ReplayProgress(0, true);
        }
        var read = new HashMap<>(logStart());
        var reports = ledger.reports(generation);
        reports.forEach((partition, report) ->
                read.merge(partition, report.publishing() ? Long.MAX_VALUE : report.copied(), Math::max));
        return new ReplayProgress(
                Position.behind(read, log.endOffsets(log.topics().events())), false);
    }

    public Migration migration() {
        return new Migration(ledger, log, retention, clock);
    }

    /**
     * Sees the migration and each replay through, until interrupted.
     *
     * @param leads true in one instance at a time. An overlap does no harm, since every command may be repeated.
     */
    public void finishEach(BooleanSupplier leads) throws InterruptedException {
        while (true) {
            Generation latest = ledger.latest();
            if (!ledger.migration().done()) {
                if (leads.getAsBoolean() && ledger.awaitFacts(WATCH)) {
                    migration().run(leads);
                }
            } else if (!ledger.isFinished(latest.number()) && leads.getAsBoolean()) {
                finish(
                        latest,
                        new CommandSender(
                                ledger,
                                log,
                                clock,
                                () -> leads.getAsBoolean() && ledger.latest().number() == latest.number()));
            }
            Thread.sleep(WATCH.toMillis());
        }
    }

    private void finish(Generation generation, CommandSender commands) throws InterruptedException {
        long number = generation.number();
        commands.partitions().forEach(partition -> commands.toTask(partition, new BeginReplay(number)));
        if (!commands.endRound() || ledger.isFinished(number)) {
            return;
        }
        // Each task now keeps its own copy of every later event.
        Map<Integer, Long> ends = new HashMap<>(log.endOffsets(log.topics().events()));
        var copied = new HashMap<Integer, Long>();
        ledger.reports(number).forEach((partition, report) -> {
            copied.put(partition, report.copied());
            if (report.publishing()) {
                ends.remove(partition);
            }
        });
        if (copy(number, copied, ends, commands)
                && takeOver(number, ends, commands)
                && ledger.awaitFolded(Duration.ofMinutes(1))) {
            withdrawLeftovers(generation, commands);
            if (commands.endRound()) {
                Generation.FINISHED.append(log, "", number);
                commands.purge();
                commands.endRound();
            }
        }
    }

    private boolean copy(long number, Map<Integer, Long> copied, Map<Integer, Long> ends, CommandSender commands)
            throws InterruptedException {
        var topic = log.topics().events();
        var serializer = log.serdes().of(topic).serializer();
        try (var reader = log.reader(topic, copied)) {
            while (Position.behind(copied, ends) > 0) {
                var byPartition = new HashMap<Integer, List<LoggedEvent>>();
                for (int events = 0, bytes = 0;
                        events < EVENTS_AT_ONCE
                                && bytes < BYTES_AT_ONCE
                                && Position.behind(reader.positions(), ends) > 0; ) {
                    for (var entry : reader.poll(EVENTS_AT_ONCE / 10, POLL)) {
                        Event event = entry.value();
                        byte[] content = event == null || event.getBody() instanceof Tick
                                ? null
                                : serializer.serialize(topic.name(), event);
                        if (content != null && content.length <= LARGEST_EVENT) {
                            byPartition
                                    .computeIfAbsent(entry.partition(), partition -> new ArrayList<>())
                                    .add(new LoggedEvent(entry.offset(), entry.timestamp(), ByteBuffer.wrap(content)));
                            events++;
                            bytes += content.length;
                        }
                    }
                }
                reader.positions().forEach((partition, reached) -> {
                    long from = copied.getOrDefault(partition, 0L);
                    for (var part :
                            LoggedEvents.inParts(byPartition.getOrDefault(partition, List.of()), COMMAND_BYTES)) {
                        long until = part.get(part.size() - 1).getOffset() + 1;
                        commands.toTask(partition, new CopyEvents(number, from, until, part));
                        from = until;
                    }
                    if (from < reached) {
                        commands.toTask(partition, new CopyEvents(number, from, reached, List.of()));
                    }
                    copied.put(partition, reached);
                });
                if (!commands.endRound()) {
                    return false;
                }
            }
        }
        return true;
    }

    /** False also if a task lacks some copies, which the next try will bring it. */
    private boolean takeOver(long number, Map<Integer, Long> ends, CommandSender commands) throws InterruptedException {
        Map<Integer, Long> logStart = logStart();
        for (List<Integer> busy = commands.partitions(); !busy.isEmpty(); ) {
            busy.forEach(partition -> commands.toTask(
                    partition,
                    new TakeOver(number, ends.getOrDefault(partition, 0L), logStart.getOrDefault(partition, 0L))));
            if (!commands.endRound()) {
                return false;
            }
            var reports = ledger.reports(number).values();
            if (reports.stream().filter(TaskReport::publishing).count()
                    < commands.partitions().size()) {
                return false;
            }
            busy = reports.stream()
                    .filter(report -> !report.done())
                    .map(TaskReport::partition)
                    .toList();
        }
        return true;
    }

    private void withdrawLeftovers(Generation generation, CommandSender commands) {
        Topics topics = log.topics();
        long now = clock.millis();
        long horizon = now - retention.toMillis();
        // The events do not reach back to the horizon if the retention has been raised.
        long eventsBegin =
                Math.max(horizon, log.firstTimestamps(topics.events()).max().orElse(now));
        Set<String> runs = leftovers(generation, topics.jobs(), entry -> entry.timestamp() >= eventsBegin);
        runs.forEach(key -> log.append(topics.jobs(), key, null));
        Set<String> steps = leftovers(generation, topics.steps(), entry -> entry.timestamp() >= eventsBegin);
        steps.forEach(key -> log.append(topics.steps(), key, null));
        Set<String> totals = leftovers(
                generation,
                topics.usage(),
                entry -> entry.timestamp() >= eventsBegin
                        && requireNonNull(entry.value()).getHour() * 1000 >= horizon);
        // The ledger alone knows whether runs that have expired were charged to them.
        totals.forEach(key -> commands.byKey(key, new InheritUsage(key, null, false)));
        logger.info(
                "The replay is over. Withdrawn, since it no longer yields them: {} runs, {} steps, {} hourly totals",
                runs.size(),
                steps.size(),
                totals.size());
    }

    private <V extends SpecificRecord> Set<String> leftovers(
            Generation generation, Topic<V> topic, Predicate<TopicRecord<V>> isRebuilt) {
        Map<Integer, Long> began = generation.ends().get(topic.name());
        return began == null ? Set.of() : StaleKeys.find(log, topic, began, isRebuilt);
    }

    private Map<Integer, Long> logStart() {
        return log.offsets(log.topics().events(), OffsetSpec.earliest());
    }
}
