package weir.deploy.server.demo.madeup;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.connectors.slurm.accounting.Accounting;
import weir.schemas.slurm.JobState;

/**
 * A cluster that does not exist, with all that Weir reads of a real one: accounting, Slurm's commands and Prometheus.
 * It goes on in real time until it is closed. Whoever runs it is one of its users.
 */
public final class MadeUpSite implements AutoCloseable {
    public static final String CLUSTER = MadeUpScheduler.CLUSTER;
    public static final String FAILING_NODE = MadeUpScheduler.FAILING_NODE;
    public static final Duration HISTORY = MadeUpScheduler.HISTORY;

    private static final Logger log = LoggerFactory.getLogger(MadeUpSite.class);

    private final JobKind.Owner visitor;
    private final MadeUpScheduler scheduler;
    private final MadeUpCommands commands;
    private final MadeUpPrometheus prometheus;
    private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();

    /** @param directory an existing one of this user's */
    public MadeUpSite(Path directory, InstantSource clock) throws IOException {
        long uid = Integer.toUnsignedLong((Integer) Files.getAttribute(directory, "unix:uid"));
        visitor = new JobKind.Owner(System.getProperty("user.name"), uid, "physics");
        scheduler = new MadeUpScheduler(visitor, clock.instant().getEpochSecond());
        commands = new MadeUpCommands(directory.resolve("slurm"), scheduler);
        commands.install(visitor.name());
        prometheus = new MadeUpPrometheus(scheduler);
        var unused = ticker.scheduleWithFixedDelay(() -> tick(clock), 0, 1, SECONDS);
    }

    /** The keys with which Weir reads this site, and more often than it would a real one. */
    public List<String> settings() {
        return List.of(
                "scheduler.source=" + (hasCommands() ? "cli" : "none"),
                "scheduler.bin-dir=" + commands.directory(),
                "scheduler.interval=5s",
                "accounting.poll-interval=3s",
                "accounting.rate=20/s",
                "prometheus.url=" + prometheus.url(),
                "prometheus.exporters=jobstats",
                "prometheus.batch-size=100",
                "prometheus.sampling-period=10s",
                "mail.domain=example.org",
                "waste.check-interval=20s",
                "waste.rules.idle-from-start.enabled=true");
    }

    /** False if the directory allows no program to run. */
    public boolean hasCommands() {
        return commands.canRun();
    }

    /** @param others answers for every other cluster */
    public Accounting accounting(Accounting others) {
        return new MadeUpAccounting(scheduler, others);
    }

    public String visitor() {
        return visitor.name();
    }

    /** The visitor's latest job that left a GPU idle and completed. */
    public long wastefulJob() {
        return latest(job -> job.kind().equals(JobKind.training(visitor)) && job.state() == JobState.COMPLETED);
    }

    public long jobThatLostItsNode() {
        return latest(job -> job.state() == JobState.NODE_FAIL);
    }

    @Override
    public void close() {
        prometheus.close();
        ticker.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(ticker);
    }

    private long latest(Predicate<MadeUpJob> wanted) {
        List<MadeUpJob> jobs = scheduler.jobs(wanted);
        return jobs.get(jobs.size() - 1).id();
    }

    private void tick(InstantSource clock) {
        scheduler.advanceTo(clock.instant().getEpochSecond());
        try {
            commands.refresh();
        } catch (IOException e) {
            log.warn("The made-up cluster's queue stands still: {}", Causes.of(e));
        }
    }
}
