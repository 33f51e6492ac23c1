package weir.deploy.scheduler;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Inbox;
import weir.connectors.log.Log;
import weir.connectors.scheduler.ClusterConfig;
import weir.connectors.scheduler.MissingRuns;
import weir.connectors.scheduler.PendingReasons;
import weir.connectors.scheduler.QueuedJob;
import weir.connectors.scheduler.Samples;
import weir.connectors.scheduler.SchedulerPoll;
import weir.schemas.Runs;
import weir.schemas.avro.Sample;
import weir.streams.index.RunIndex;
import weir.streams.index.RunQuery;
import weir.streams.index.Window;

/** Polls once an interval on one thread, so that polls never overlap, and appends what it saw. */
public final class Poller {
    private static final Logger logger = LoggerFactory.getLogger(Poller.class);
    private static final Duration INDEX_PATIENCE = Duration.ofSeconds(1);

    private final SchedulerPoll poll;
    private final PendingReasons reasons;
    private final MissingRuns missing;
    private final Optional<RunIndex> index;
    private final Log log;
    private final Clock clock;
    private volatile String status = "starting";

    /** @param index without it, no run is found to have vanished */
    public Poller(
            SchedulerPoll poll,
            PendingReasons reasons,
            MissingRuns missing,
            Optional<RunIndex> index,
            Log log,
            Clock clock) {
        this.poll = poll;
        this.reasons = reasons;
        this.missing = missing;
        this.index = index;
        this.log = log;
        this.clock = clock;
    }

    String status() {
        return status;
    }

    void run() throws InterruptedException {
        String cluster = awaitClusterName();
        // samples has one partition, so of the agents of one cluster, as on a backup controller, one gets it and polls.
        try (Inbox<Sample> turn = log.inbox(log.topics().samples(), "scheduler-poll-" + cluster)) {
            Instant due = Instant.MIN;
            while (!Thread.currentThread().isInterrupted()) {
                Instant now = clock.instant();
                if (turn.partitions().isEmpty()) {
                    status = "standing by, since another instance polls " + cluster;
                    turn.idle(Duration.ofMillis(250));
                } else if (now.isBefore(due) && !now.plus(poll.interval()).isBefore(due)) {
                    turn.poll(100, Duration.between(now, due).plusMillis(1));
                    turn.commitAll();
                } else {
                    once(now);
                    due = nextAfter(clock.instant());
                }
            }
        }
    }

    /** One poll, with all that it appends acknowledged. */
    public void once(Instant now) throws InterruptedException {
        ClusterConfig config = configOrNull(now);
        if (config == null) {
            return;
        }
        SchedulerPoll.Result result = poll.poll(config, now);
        for (Sample sample : result.samples()) {
            Samples.split(sample).forEach(part -> log.append(log.topics().samples(), Samples.key(part), part));
        }
        if (result.jobs().isPresent()) {
            reasons.changes(config.cluster(), result.jobs().get(), now).forEach(log::append);
            closeVanished(config, result.jobs().get(), now);
        }
        log.flush();
        report(result.samples().stream()
                .map(Sample::getFailure)
                .filter(Objects::nonNull)
                .findFirst()
                .map(failure -> "failing: " + failure)
                .orElse("polling " + config.cluster() + " every "
                        + poll.interval().toSeconds() + " s"));
    }

    private void closeVanished(ClusterConfig config, List<QueuedJob> jobs, Instant now) throws InterruptedException {
        // An index that is behind may hold as unfinished a run whose end is already in the log.
        if (index.isPresent() && index.get().awaitCaughtUp(INDEX_PATIENCE)) {
            // Only a run without an end reaches into the far future.
            var open = RunQuery.during(new Window(Long.MAX_VALUE / 2, Long.MAX_VALUE))
                    .withIneligible()
                    .where(run -> run.getCluster().equals(config.cluster()) && !Runs.ended(run));
            missing.check(config, jobs, index.get().query(open)::forEachRemaining, now)
                    .forEach(log::append);
        }
    }

    private String awaitClusterName() throws InterruptedException {
        while (true) {
            ClusterConfig config = configOrNull(clock.instant());
            if (config != null) {
                return config.cluster();
            }
            Thread.sleep(poll.interval().toMillis());
        }
    }

    private @Nullable ClusterConfig configOrNull(Instant now) throws InterruptedException {
        try {
            return poll.config(now);
        } catch (IOException e) {
            report("failing: " + e.getMessage());
            return null;
        }
    }

    /** On the boundary, so that each minute gets one sample. A poll that overran skips its turn. */
    private Instant nextAfter(Instant now) {
        long interval = poll.interval().toSeconds();
        return Instant.ofEpochSecond((now.getEpochSecond() / interval + 1) * interval);
    }

    private void report(String news) {
        if (!news.equals(status)) {
            if (news.startsWith("failing")) {
                logger.warn("The scheduler poll is {}", news);
            } else {
                logger.info("The scheduler poll is {}", news);
            }
        }
        status = news;
    }
}
