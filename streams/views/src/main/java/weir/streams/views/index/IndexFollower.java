package weir.streams.views.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.status.SlowFigure;
import weir.connectors.runtime.worker.TopicFollower;
import weir.connectors.runtime.worker.Workers;
import weir.schemas.RunKey;
import weir.schemas.Topics;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** Copies the committed records of {@code jobs} and {@code steps} into this process's index. */
public final class IndexFollower implements Closeable {
    private static final Logger logger = LoggerFactory.getLogger(IndexFollower.class);
    private static final Duration BETWEEN_EXPIRIES = Duration.ofHours(1);
    private static final Duration FIRST_EXPIRY = Duration.ofMinutes(1);
    /** Somewhat less than Kafka keeps tombstones. An index that was away longer may hold runs that are gone. */
    private static final Duration LONGEST_ABSENCE = Duration.ofDays(25);

    private final TopicLog log;
    private final Clock clock;
    private final RunIndex index;
    private final Path presence;
    private final Offsets atStart;
    private final TopicFollower<Run> jobs;
    private final TopicFollower<Step> steps;

    public IndexFollower(KafkaLog log, Path directory, Clock clock) {
        this.log = log;
        this.clock = clock;
        Topics topics = log.topics();
        presence = directory.resolve("followed");
        String origin = log.topicIds(List.of(topics.jobs(), topics.steps()));
        var written = new Offsets(log.writtenOffsets(topics.jobs()), log.writtenOffsets(topics.steps()));
        atStart = new Offsets(log.endOffsets(topics.jobs()), log.endOffsets(topics.steps()));
        index = new RunIndex(directory.resolve("runs"), origin);
        if (wasAwayTooLong() || written.behind(index.offsets()) > 0) {
            logger.info("The query index no longer fits the topics, and is built again");
            index.clear();
        }
        jobs = new TopicFollower<>(log, topics.jobs(), index.offsets().jobs(), this::applyRuns);
        steps = new TopicFollower<>(
                log,
                topics.steps(),
                index.offsets().steps(),
                (entries, next) -> index.applySteps(latest(entries), next));
    }

    public void start(Workers workers, Duration retention) {
        workers.start("index-jobs", jobs::run);
        workers.start("index-steps", steps::run);
        workers.start("index-expiry", () -> {
            long longest = Math.max(1000, Math.min(BETWEEN_EXPIRIES.toMillis(), retention.toMillis() / 100));
            // The first comes soon, or a Weir that is often restarted would never get to it.
            long pause = Math.min(longest, FIRST_EXPIRY.toMillis());
            while (true) {
                Files.setLastModifiedTime(Files.write(presence, new byte[0]), FileTime.from(clock.instant()));
                Thread.sleep(pause);
                index.expire(clock.instant().minus(retention).toEpochMilli());
                pause = longest;
            }
        });
    }

    public void showIn(Monitoring monitoring) {
        monitoring.readyWhen("the query index", () -> behindStart() == 0);
        var lag = new SlowFigure<>(this::lag);
        monitoring.status("query index lag", () -> lag.get().orElse(null));
        monitoring.gauges(
                "weir_index_lag_records",
                "Records of jobs and steps that queries do not show yet.",
                values -> lag.get().ifPresent(values::add));
    }

    public RunIndex index() {
        return index;
    }

    /** How much the index lacks of what the topics held when this process started. */
    public long behindStart() {
        return index.offsets().behind(atStart);
    }

    /** The records not yet in the index, or nothing while Kafka does not answer. */
    public Optional<Long> lag() {
        return jobs.lag().flatMap(ofJobs -> steps.lag().map(ofSteps -> ofJobs + ofSteps));
    }

    /** Waits until everything published before this call can be read. False if the time runs out for either topic. */
    public boolean awaitCaughtUp(Duration limit) throws InterruptedException {
        return jobs.awaitWritten(limit) && steps.awaitWritten(limit);
    }

    @Override
    public void close() {
        index.close();
    }

    private static <V> Map<String, IndexUpdate<V>> latest(List<TopicRecord<V>> entries) {
        var latest = new LinkedHashMap<String, IndexUpdate<V>>();
        entries.forEach(entry -> latest.put(entry.key(), new IndexUpdate<>(entry.value(), entry.timestamp())));
        return latest;
    }

    private void applyRuns(List<TopicRecord<Run>> entries, Map<Integer, Long> next) {
        Map<String, IndexUpdate<Run>> runs = latest(entries);
        runs.entrySet()
                .removeIf(entry -> isRefused(entry.getKey(), entry.getValue().value()));
        index.applyRuns(runs, next);
    }

    /** The topic is public, and its reader has checked the run but not the record's key. */
    private boolean isRefused(String key, @Nullable Run run) {
        try {
            RunKey.parse(key);
            if (run != null && !run.getRunKey().equals(key)) {
                throw new IllegalArgumentException("its key is not its run's");
            }
            return false;
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            log.reject(
                    log.topics().jobs().name(),
                    "the run \"" + key + "\" cannot be indexed: " + e.getMessage(),
                    String.valueOf(run).getBytes(UTF_8));
            // The index is about to move past it for good.
            log.flush();
            return true;
        }
    }

    private boolean wasAwayTooLong() {
        try {
            Instant limit = clock.instant().minus(LONGEST_ABSENCE);
            return Files.exists(presence)
                    && Files.getLastModifiedTime(presence).toInstant().isBefore(limit);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
