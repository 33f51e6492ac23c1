package weir.streams.topology.processor;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.worker.TopicFollower;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.ClusterFact;
import weir.streams.topology.ledger.TaskReport;

/**
 * The ledger as any instance sees it, wherever it runs. Replays and the migration are recorded in Kafka, so every
 * instance follows them, and one that is killed just goes on.
 */
public final class LedgerControl {
    private final KafkaLog log;
    private final Clock clock;
    private final TopicFollower<ClusterFact> facts;
    private final Map<Integer, TaskReport> reports = new HashMap<>();
    private long application;
    private Generation latest = Generation.FIRST;
    private long finished;
    private MigrationPlace migration = MigrationPlace.START;

    public LedgerControl(KafkaLog log, Clock clock) {
        this.log = log;
        this.clock = clock;
        var topic = log.topics().clusterFacts();
        Map<Integer, Long> ends = log.endOffsets(topic);
        try (var reader = log.reader(topic, Map.of(), key -> key.startsWith("/"))) {
            reader.readUntil(ends, this::note);
        }
        facts = new TopicFollower<>(log, topic, ends, (entries, next) -> entries.forEach(this::note));
    }

    /** Runs until interrupted. */
    public void followGenerations() {
        facts.run();
    }

    public synchronized Generation latest() {
        return latest;
    }

    public synchronized boolean isFinished(long generation) {
        return generation <= finished;
    }

    /** Whether release 0.1.0 was stopped in the middle of a replay. */
    public synchronized boolean lacksAReplay() {
        return application > Math.max(finished, latest.number());
    }

    /** By partition, what the tasks have said of their part in this replay. */
    public synchronized Map<Integer, TaskReport> reports(long generation) {
        return Map.copyOf(Maps.filterValues(reports, report -> report.replay() == generation));
    }

    /** Waits until this instance knows of all that has been recorded. */
    public boolean awaitFacts(Duration limit) throws InterruptedException {
        return facts.awaitWritten(limit);
    }

    public synchronized MigrationPlace migration() {
        return migration;
    }

    /** To be called before the ledger starts. Where nothing was ever published, there is nothing to migrate. */
    public void noteFirstStart() {
        if (migration().equals(MigrationPlace.START)
                && Position.behind(Map.of(), log.writtenOffsets(log.topics().jobs())) == 0
                && Position.behind(Map.of(), log.writtenOffsets(log.topics().usage())) == 0) {
            recordMigration(MigrationPlace.END);
        }
    }

    public void recordMigration(MigrationPlace place) {
        MigrationPlace.FACT.append(log, "", place);
        log.flush();
        note(place);
    }

    /** Returns whether all events and commands appended so far have reached jobs, steps and usage within the time. */
    public boolean awaitFolded(Duration limit) {
        long began = System.nanoTime();
        var topic = log.topics().events();
        Map<Integer, Long> events = log.endOffsets(topic);
        var commands = log.topics().ledgerCommands();
        Map<Integer, Long> commanded = log.endOffsets(commands);
        if (!Retry.until(() -> behind(topic.name(), events) == 0 && behind(commands.name(), commanded) == 0, limit)) {
            return false;
        }
        for (String name :
                KafkaCalls.untilAnswered(() -> log.admin().listTopics().names())) {
            if (name.endsWith("-repartition") && generationOf(name) == application()) {
                var partitions = events.keySet().stream()
                        .map(number -> new TopicPartition(name, number))
                        .toList();
                // Its last offset is a transaction's marker, which a consumer need not commit.
                var ends = Maps.transformValues(log.endOffsets(partitions), end -> end - 1);
                if (!Retry.until(() -> behind(name, ends) == 0, limit.minusNanos(System.nanoTime() - began))) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The number of events that the ledger has yet to fold. A replay does not add to it. */
    public long lag() {
        return behind(log.topics().events().name(), log.endOffsets(log.topics().events()));
    }

    /** Asks for all events to be folded again, beside the live ones. */
    public void replay() {
        Topics topics = log.topics();
        var next = new Generation(
                Math.max(Math.max(application(), latest().number()) + 1, Events.stamp(clock.instant())),
                Stream.of(topics.jobs(), topics.steps(), topics.usage()).collect(toMap(Topic::name, log::endOffsets)));
        Generation.ASKED.append(log, "", next);
        log.flush();
        note(next);
    }

    /** Also the name of its consumer group. */
    public String applicationId() {
        return applicationId(application());
    }

    /** The generation after which the ledger's application is named. */
    synchronized long application() {
        return application;
    }

    public String applicationId(long generation) {
        return log.topics().prefix() + "ledger" + (generation == 0 ? "" : "-" + generation);
    }

    /** Of the ledger's own topics, groups and directories. -1 for any other name. */
    long generationOf(String name) {
        var match = Pattern.compile(
                        Pattern.quote(applicationId(0)) + "(?:-(\\d{1,18}))?(?:-[a-z-]+-(?:changelog|repartition))?")
                .matcher(name);
        if (!match.matches()) {
            return -1;
        }
        return match.group(1) == null ? 0 : Long.parseLong(match.group(1));
    }

    private synchronized void note(TopicRecord<ClusterFact> entry) {
        Generation.APPLICATION
                .of(entry)
                .ifPresent(generation -> application = Math.max(application, generation.number()));
        Generation.ASKED.of(entry).ifPresent(this::note);
        Generation.FINISHED.of(entry).ifPresent(number -> finished = Math.max(finished, number));
        TaskReport.FACT.of(entry).ifPresent(report -> reports.put(report.partition(), report));
        MigrationPlace.FACT.of(entry).ifPresent(this::note);
    }

    private synchronized void note(MigrationPlace place) {
        if (!migration().done()) {
            migration = place;
        }
    }

    private synchronized void note(Generation generation) {
        if (generation.number() > latest.number()) {
            latest = generation;
        }
    }

    private long behind(String topic, Map<Integer, Long> ends) {
        return Position.behind(log.committed(applicationId(), topic), ends);
    }
}
