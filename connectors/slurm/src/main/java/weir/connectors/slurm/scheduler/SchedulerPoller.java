package weir.connectors.slurm.scheduler;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.host.HostAccounts;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.BatchWorker;
import weir.schemas.Topics;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.Samples;
import weir.streams.views.index.IndexFollower;

/** Polls once an interval on one thread, so that polls never overlap, and appends what it saw. */
public final class SchedulerPoller {
    private static final Duration NAP = Duration.ofMillis(100);
    private static final int BATCH = 2000;

    /** Between calls of squeue that are ahead of their time: this long, or ten times what the last one took. */
    private static final Duration LEAST_REST = Duration.ofSeconds(5);

    private static final int REST_PER_CALL = 10;

    private static final Duration INDEX_PATIENCE = Duration.ofSeconds(1);

    private final SchedulerPoll poll;
    private final QueueChanges changes;
    private final MergedTasks mergedTasks;
    private final AskedJobs asked = new AskedJobs();
    private final MissingRuns missing;
    private final PolledNodeEvents nodeEvents;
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
        this.changes =
                new QueueChanges(settings.maxEvents(), key -> index.index().run(key), new HostAccounts("group", clock));
        this.mergedTasks = new MergedTasks(
                ids -> poll.squeue(ids).value(), key -> index.index().run(key));
        this.missing = new MissingRuns(settings.vanishAfter(), settings.maxEvents());
        this.nodeEvents = new PolledNodeEvents(log);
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
        Topics topics = log.topics();
        try (var facts = log.reader(topics.clusterFacts(), Map.of(), QueueQuestions::isQuestionOrAnswer);
                var mail = log.reader(topics.mailRequests(), log.endOffsets(topics.mailRequests()))) {
            Instant due = Instant.MIN;
            Instant rested = Instant.MIN;
            for (; ; Thread.sleep(NAP.toMillis())) {
                String name = cluster;
                if (name == null) {
                    continue;
                }
                facts.poll(BATCH, Duration.ZERO).forEach(entry -> asked.hearFact(name, entry));
                mail.poll(BATCH, Duration.ZERO).forEach(entry -> asked.hearMail(name, entry));
                Instant now = clock.instant();
                boolean isAsked = asked.areDue(now);
                if (!contender.lease().isHeld()) {
                    status = "standing by, since another instance polls " + name;
                    upstream.handedOver();
                    changes.forget();
                } else if (!now.isBefore(due) || now.plus(poll.interval()).isBefore(due)) {
                    once(now);
                    due = nextAfter(clock.instant());
                } else if (isAsked && !now.isBefore(rested)) {
                    Duration rest = pollEarly(now);
                    rested = clock.instant().plus(rest);
                }
            }
        } finally {
            changes.forget();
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
        nodeEvents.hear(result.nodes());
        if (result.jobs().isPresent()) {
            appendJobs(config, result.jobs().get(), now);
        }
        log.flush();
        status = "polling " + config.cluster() + " every " + poll.interval().toSeconds() + " s";
        result.failure().ifPresentOrElse(upstream::failed, upstream::answered);
    }

    /** Runs squeue alone, and appends no sample. Returns how long to rest. */
    private Duration pollEarly(Instant now) throws InterruptedException {
        Duration took;
        try {
            var answer = poll.squeue(List.of());
            took = Duration.ofMillis(Math.round(answer.seconds() * 1000));
            appendJobs(poll.config(now), answer.value(), now);
        } catch (IOException e) {
            upstream.failed(String.valueOf(e.getMessage()));
            took = Duration.between(now, clock.instant());
        }
        return Comparators.max(LEAST_REST, took.multipliedBy(REST_PER_CALL));
    }

    private void appendJobs(ClusterConfig config, List<QueuedJob> listed, Instant now) throws InterruptedException {
        String name = config.cluster();
        // An index that is behind may hold as unfinished a run whose end is already in the log.
        boolean isCurrent = index.awaitCaughtUp(INDEX_PATIENCE);
        Predicate<Run> isUnlisted = MissingRuns.notAmong(listed);
        List<Run> unlisted =
                index.index().unfinished(run -> run.getCluster().equals(name) && isUnlisted.test(run)).stream()
                        .toList();
        Set<Long> askedIds = asked.ids();
        MergedTasks.Separated queue = mergedTasks.separate(name, listed, unlisted, askedIds);
        QueueChanges.Changes news = changes.since(name, queue.jobs(), askedIds, now);
        news.events().forEach(log::append);
        if (isCurrent) {
            List<Run> gone = unlisted.stream()
                    .filter(run -> !queue.merged().contains(run.getJobId()))
                    .toList();
            boolean isSure = !gone.isEmpty() && poll.showsEveryJob(config, System.getProperty("user.name"));
            missing.check(isSure ? gone : List.of(), now).forEach(log::append);
        }
        log.flush();
        if (news.hasAllAsked()) {
            asked.told(queue.jobs());
        }
        QueueQuestions.answer(log, name, asked.answered());
    }

    /** The topic has one partition, so Kafka gives it to one member. */
    private GroupConsumer<Sample> joinAgentsOfCluster() {
        String name = upstream.waitOut(() -> poll.config(clock.instant()).cluster());
        cluster = name;
        return log.join(log.topics().samples(), "scheduler-poll-" + name);
    }

    /** The next multiple of the interval, so that each minute gets one sample. A poll that overran skips one. */
    private Instant nextAfter(Instant now) {
        long interval = poll.interval().toSeconds();
        return Instant.ofEpochSecond((now.getEpochSecond() / interval + 1) * interval);
    }
}
