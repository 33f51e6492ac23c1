package weir.connectors.slurm.scheduler;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.BatchWorker;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.Samples;
import weir.streams.views.index.IndexFollower;
import weir.streams.views.index.RunScan;

/** Polls once an interval on one thread, so that polls never overlap, and appends what it saw. */
public final class SchedulerPoller {
    private static final long NAP_MILLIS = 100;
    private static final Duration INDEX_PATIENCE = Duration.ofSeconds(1);

    private final SchedulerPoll poll;
    private final PendingReasons reasons;
    private final MissingRuns missing;
    private final IndexFollower index;
    private final TopicLog log;
    private final Clock clock;
    private final Upstream upstream;
    private final BatchWorker<Sample> contender;
    private volatile @Nullable String cluster;
    private volatile String status = "starting";

    public SchedulerPoller(
            SchedulerSettings settings, IndexFollower index, TopicLog log, Clock clock, Monitoring monitoring) {
        this.poll = settings.poll();
        this.reasons = new PendingReasons(settings.maxEvents());
        this.missing = new MissingRuns(settings.vanishAfter(), settings.maxEvents(), System.getProperty("user.name"));
        this.index = index;
        this.log = log;
        this.clock = clock;
        this.upstream = monitoring.upstream("scheduler", new Backoff(settings.interval(), settings.interval()));
        this.contender = BatchWorker.forEach(this::joinAgentsOfCluster, sample -> {}, clock);
        monitoring.status(
                "scheduler",
                () -> upstream.trouble().map(reason -> "failing: " + reason).orElse(status));
    }

    /** Competes with the cluster's other agents, as on a backup controller, for the right to poll. */
    public void contend() {
        contender.run();
    }

    public void run() throws InterruptedException {
        for (Instant due = Instant.MIN; ; Thread.sleep(NAP_MILLIS)) {
            Instant now = clock.instant();
            if (!contender.lease().isHeld()) {
                if (cluster != null) {
                    status = "standing by, since another instance polls " + cluster;
                    upstream.handedOver();
                }
            } else if (!now.isBefore(due) || now.plus(poll.interval()).isBefore(due)) {
                once(now);
                due = nextAfter(clock.instant());
            }
        }
    }

    /** One poll, with all that it appends acknowledged. */
    public void once(Instant now) throws InterruptedException {
        ClusterConfig config;
        try {
            config = poll.config(now);
        } catch (IOException e) {
            upstream.failed(String.valueOf(e.getMessage()));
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
        status = "polling " + config.cluster() + " every " + poll.interval().toSeconds() + " s";
        result.samples().stream()
                .map(Sample::getFailure)
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresentOrElse(upstream::failed, upstream::answered);
    }

    private void closeVanished(ClusterConfig config, List<QueuedJob> jobs, Instant now) throws InterruptedException {
        // An index that is behind may hold as unfinished a run whose end is already in the log.
        if (index.awaitCaughtUp(INDEX_PATIENCE)) {
            RunScan open = index.index().unfinished(run -> run.getCluster().equals(config.cluster()));
            missing.check(config, jobs, open::forEachRemaining, now).forEach(log::append);
        }
    }

    /** The topic has one partition, so Kafka gives it to one member. */
    private GroupConsumer<Sample> joinAgentsOfCluster() {
        String name = upstream.waitOut(() -> poll.config(clock.instant()).cluster());
        cluster = name;
        return log.join(log.topics().samples(), "scheduler-poll-" + name);
    }

    /** On the boundary, so that each minute gets one sample. A poll that overran skips its turn. */
    private Instant nextAfter(Instant now) {
        long interval = poll.interval().toSeconds();
        return Instant.ofEpochSecond((now.getEpochSecond() / interval + 1) * interval);
    }
}
