package weir.deploy.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Entry;
import weir.connectors.log.KafkaAnswers;
import weir.connectors.log.Reader;
import weir.deploy.http.ApiException;
import weir.deploy.service.Service;
import weir.deploy.service.ServiceSettings;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.Topic;
import weir.schemas.avro.Run;
import weir.streams.index.Heard;
import weir.streams.index.Offsets;
import weir.streams.index.RunIndex;

/** Copies the committed records of {@code jobs} and {@code steps} into this process's index. */
public final class Follower {
    private static final Logger log = LoggerFactory.getLogger(Follower.class);
    private static final int ANSWER_MILLIS = 3000;
    private static final int BATCH = 2000;
    private static final Duration POLL = Duration.ofSeconds(5);
    private static final Duration BETWEEN_EXPIRIES = Duration.ofHours(1);
    /** Somewhat less than Kafka keeps tombstones. An index that was away longer may hold runs that are gone. */
    private static final Duration LONGEST_ABSENCE = Duration.ofDays(25);

    private final Service service;
    private final RunIndex index;
    private final Map<TopicPartition, OffsetSpec> partitions;
    private final Path presence;
    private final Offsets atStart;

    Follower(Service service) {
        this.service = service;
        List<Topic<?>> topics =
                List.of(service.topics().jobs(), service.topics().steps());
        partitions = topics.stream()
                .flatMap(topic -> service.kafka().log().partitionsOf(topic).stream())
                .collect(toMap(each -> each, each -> OffsetSpec.latest()));
        Path directory = service.privateDir("index");
        presence = directory.resolve("followed");
        index = new RunIndex(directory.resolve("runs"), topicIds(service, topics), this::written);
        service.onStop(index);
        if (wasAwayTooLong() || written().behind(index.offsets()) > 0) {
            log.info("The query index no longer fits the topics, and is built again");
            index.clear();
        }
        atStart = new Offsets(
                service.log().endOffsets(service.topics().jobs()),
                service.log().endOffsets(service.topics().steps()));
    }

    void start() {
        service.worker("index-jobs", () -> follow(service.topics().jobs(), Offsets::jobs, this::applyRuns));
        service.worker("index-steps", () -> follow(service.topics().steps(), Offsets::steps, index::applySteps));
        service.worker("index-expiry", () -> {
            while (true) {
                Files.setLastModifiedTime(
                        Files.write(presence, new byte[0]),
                        FileTime.from(service.clock().instant()));
                Thread.sleep(BETWEEN_EXPIRIES.toMillis());
                index.expire(service.clock()
                        .instant()
                        .minus(service.config().get(ServiceSettings.RETENTION))
                        .toEpochMilli());
            }
        });
    }

    public RunIndex index() {
        return index;
    }

    /** Whether the index holds at least what the topics held when this process started. */
    boolean isCurrent() {
        return index.offsets().behind(atStart) == 0;
    }

    /** The index, or a refusal while its answers would be of the past. */
    public RunIndex current() {
        if (!isCurrent()) {
            throw ApiException.unavailable("Weir is reading its query index, "
                    + index.offsets().behind(atStart) + " records to go; try again in a moment");
        }
        return index;
    }

    private <V extends SpecificRecord> void follow(
            Topic<V> topic,
            Function<Offsets, Map<Integer, Long>> part,
            BiConsumer<Map<String, Heard<V>>, Map<Integer, Long>> apply) {
        try (Reader<V> reader = service.log().reader(topic, part.apply(index.offsets()))) {
            while (!Thread.currentThread().isInterrupted()) {
                var latest = new LinkedHashMap<String, Heard<V>>();
                for (Entry<V> entry : reader.poll(BATCH, POLL)) {
                    latest.put(entry.key(), new Heard<>(entry.value(), entry.timestamp()));
                }
                Map<Integer, Long> next = reader.positions();
                if (!latest.isEmpty() || !next.equals(part.apply(index.offsets()))) {
                    apply.accept(latest, next);
                }
            }
        }
    }

    private void applyRuns(Map<String, Heard<Run>> runs, Map<Integer, Long> next) {
        runs.entrySet()
                .removeIf(entry -> isRefused(entry.getKey(), entry.getValue().value()));
        index.applyRuns(runs, next);
    }

    /** The topic is public, so something other than the ledger may have written to it. */
    private boolean isRefused(String key, @Nullable Run run) {
        try {
            var parsed = RunKey.parse(key);
            if (run != null) {
                if (!run.getRunKey().equals(key) || run.getJobId() != parsed.jobId()) {
                    throw new IllegalArgumentException("its key is not its run's");
                }
                Runs.state(run);
                Runs.suspensions(run);
            }
            return false;
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            service.log()
                    .reject(
                            service.topics().jobs().name(),
                            "the run \"" + key + "\" cannot be indexed: " + e.getMessage(),
                            String.valueOf(run).getBytes(UTF_8));
            return true;
        }
    }

    private boolean wasAwayTooLong() {
        try {
            Instant limit = service.clock().instant().minus(LONGEST_ABSENCE);
            return Files.exists(presence)
                    && Files.getLastModifiedTime(presence).toInstant().isBefore(limit);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A topic that is deleted and made again has a new id, and its offsets mean something else. */
    public static String topicIds(Service service, List<Topic<?>> topics) {
        List<String> names = topics.stream().map(Topic::name).toList();
        return KafkaAnswers.insist(
                        () -> service.kafka().admin().describeTopics(names).allTopicNames())
                .values()
                .stream()
                .map(topic -> topic.topicId().toString())
                .sorted()
                .collect(joining(" "));
    }

    /** Includes open transactions: a commit can return before its markers have reached every partition. */
    private Offsets written() {
        return offsets(KafkaAnswers.insist(this::askForEnds));
    }

    /** The records not yet in the index, or nothing while Kafka does not answer. */
    OptionalLong lag() {
        try {
            return OptionalLong.of(index.offsets().behind(offsets(KafkaAnswers.await(askForEnds()))));
        } catch (KafkaException e) {
            return OptionalLong.empty();
        }
    }

    private KafkaFuture<Map<TopicPartition, ListOffsetsResultInfo>> askForEnds() {
        return service.kafka()
                .admin()
                .listOffsets(partitions, new ListOffsetsOptions().timeoutMs(ANSWER_MILLIS))
                .all();
    }

    private Offsets offsets(Map<TopicPartition, ListOffsetsResultInfo> ends) {
        var jobs = new HashMap<Integer, Long>();
        var steps = new HashMap<Integer, Long>();
        String jobsTopic = service.topics().jobs().name();
        ends.forEach((partition, end) ->
                (partition.topic().equals(jobsTopic) ? jobs : steps).put(partition.partition(), end.offset()));
        return new Offsets(jobs, steps);
    }
}
