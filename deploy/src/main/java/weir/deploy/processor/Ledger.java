package weir.deploy.processor;

import static java.util.stream.Collectors.toMap;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.log.Entry;
import weir.connectors.log.KafkaAnswers;
import weir.connectors.log.Reader;
import weir.deploy.service.Service;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.avro.ClusterFact;

/**
 * The ledger as other features see it, wherever it runs.
 *
 * <p>A replay starts a new generation: a Streams application with a new id, and so with no state and no offsets. The
 * generation is recorded in Kafka, so every instance follows it, and a replay that is killed just goes on.
 */
public final class Ledger {
    private static final String GENERATION_KEY = "/ledger";
    private static final String GENERATION = "generation";
    private static final Duration PAUSE = Duration.ofMillis(50);

    /**
     * @param number 0, or the stamp at which the replay was asked for
     * @param ends by topic, the offsets at which its partitions ended then
     */
    public record Generation(long number, Map<String, String> ends) {
        /** Empty for the first generation, which replaces nothing. */
        public Optional<Map<Integer, Long>> beginningIn(Topic<?> topic) {
            return Optional.ofNullable(ends.get(topic.name()))
                    .map(text -> Splitter.on(',').withKeyValueSeparator('=').split(text).entrySet().stream()
                            .collect(toMap(end -> Integer.valueOf(end.getKey()), end -> Long.valueOf(end.getValue()))));
        }
    }

    private final Service service;
    private volatile Generation latest = new Generation(0, Map.of());

    Ledger(Service service) {
        this.service = service;
    }

    /** Returns whether all events appended so far have reached jobs, steps and usage within the time. */
    public boolean awaitFolded(Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        var events = service.log().endOffsets(service.topics().events());
        String topic = service.topics().events().name();
        while (behind(topic, events, 0) > 0) {
            if (!pause(deadline)) {
                return false;
            }
        }
        for (String repartition : repartitionTopics()) {
            var ends = committedEnds(repartition, events.keySet());
            // Its last offset is a transaction's marker, which a consumer need not commit.
            while (behind(repartition, ends, 1) > 0) {
                if (!pause(deadline)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The number of events that the current generation has yet to fold. */
    public long lag() {
        var events = service.topics().events();
        return behind(events.name(), service.log().endOffsets(events), 0);
    }

    /** Has every instance forget its state and fold all events again. It publishes only where each run ends up. */
    public void replay() {
        long next = Math.max(generation() + 1, Events.stamp(service.clock().instant()));
        var names = new HashMap<>(Map.of(GENERATION, Long.toString(next)));
        var topics = service.topics();
        for (Topic<?> topic : List.of(topics.jobs(), topics.steps(), topics.usage())) {
            names.put(
                    topic.name(),
                    Joiner.on(',').withKeyValueSeparator('=').join(service.log().endOffsets(topic)));
        }
        service.log().append(topics.clusterFacts(), GENERATION_KEY, new ClusterFact("", "ledger", names));
        service.log().flush();
        note(names);
    }

    public Generation latest() {
        return latest;
    }

    /** Also the name of its consumer group. */
    public String applicationId() {
        return applicationId(generation());
    }

    public String applicationId(long ofGeneration) {
        return service.topics().prefix() + "ledger" + (ofGeneration == 0 ? "" : "-" + ofGeneration);
    }

    /** 0, or the stamp at which the latest replay was asked for. */
    long generation() {
        return latest.number();
    }

    /** Reads the generation, and returns a reader for {@link #follow}. */
    Reader<ClusterFact> open() {
        var topic = service.topics().clusterFacts();
        var reader = service.log().reader(topic, Map.of(), GENERATION_KEY::equals);
        reader.readUntil(service.log().endOffsets(topic), this::note);
        return reader;
    }

    void follow(Reader<ClusterFact> reader, Duration wait) {
        reader.poll(10, wait).forEach(this::note);
    }

    private void note(Entry<ClusterFact> entry) {
        var fact = entry.value();
        if (fact != null) {
            note(fact.getNames());
        }
    }

    private synchronized void note(Map<String, String> names) {
        long number = Long.parseLong(names.getOrDefault(GENERATION, "0"));
        if (number > generation()) {
            latest = new Generation(number, Map.copyOf(names));
        }
    }

    /** Deletes the topics, groups and local state of generations that have been replaced. What fails goes at the next start. */
    void discardBefore(long current) throws IOException {
        if (current == 0) {
            return;
        }
        var admin = service.kafka().admin();
        Predicate<String> replaced = name -> generationOf(name) >= 0 && generationOf(name) < current;
        admin.deleteTopics(topicNames().filter(replaced).toList());
        admin.deleteConsumerGroups(KafkaAnswers.insist(() -> admin.listGroups().all()).stream()
                .map(GroupListing::groupId)
                .filter(replaced)
                .toList());
        try (var directories = Files.newDirectoryStream(
                StreamsApp.stateDirectory(service),
                path -> replaced.test(path.getFileName().toString()))) {
            for (Path directory : directories) {
                MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }
    }

    /** Of the ledger's own topics, groups and directories. -1 for any other name. */
    private long generationOf(String name) {
        var match = Pattern.compile(
                        Pattern.quote(applicationId(0)) + "(?:-(\\d{1,18}))?(?:-[a-z-]+-(?:changelog|repartition))?")
                .matcher(name);
        if (!match.matches()) {
            return -1;
        }
        return match.group(1) == null ? 0 : Long.parseLong(match.group(1));
    }

    private Stream<String> topicNames() {
        return KafkaAnswers.insist(() -> service.kafka().admin().listTopics().names()).stream();
    }

    private List<String> repartitionTopics() {
        return topicNames()
                .filter(name -> name.endsWith("-repartition") && generationOf(name) == generation())
                .toList();
    }

    private Map<Integer, Long> committedEnds(String topic, Set<Integer> partitions) {
        var wanted = partitions.stream()
                .collect(toMap(number -> new TopicPartition(topic, number), number -> OffsetSpec.latest()));
        return KafkaAnswers.insist(() -> service.kafka()
                        .admin()
                        .listOffsets(wanted, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                        .all())
                .entrySet()
                .stream()
                .collect(toMap(
                        end -> end.getKey().partition(), end -> end.getValue().offset()));
    }

    private long behind(String topic, Map<Integer, Long> ends, int slack) {
        var committed = KafkaAnswers.insist(() -> service.kafka()
                .admin()
                .listConsumerGroupOffsets(applicationId())
                .partitionsToOffsetAndMetadata());
        long total = 0;
        for (var end : ends.entrySet()) {
            var offset = committed.get(new TopicPartition(topic, end.getKey()));
            total += Math.max(0, end.getValue() - slack - (offset == null ? 0 : offset.offset()));
        }
        return total;
    }

    private static boolean pause(long deadline) {
        if (System.nanoTime() > deadline) {
            return false;
        }
        KafkaAnswers.pause(PAUSE);
        return true;
    }
}
