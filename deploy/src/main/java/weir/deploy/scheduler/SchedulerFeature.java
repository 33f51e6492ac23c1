package weir.deploy.scheduler;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import weir.connectors.scheduler.ClusterConfig;
import weir.connectors.scheduler.MissingRuns;
import weir.connectors.scheduler.PendingReasons;
import weir.connectors.scheduler.SchedulerPoll;
import weir.connectors.scheduler.SlurmCommands;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.query.QueryFeature;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.schemas.avro.Sample;

/** The agent polls Slurm into {@code samples}, and the API shows the latest of them in {@code /metrics}. */
public final class SchedulerFeature implements Feature {
    public static final Setting<Integer> MAX_NAMES = Setting.integer(
            "metrics.max-names",
            50,
            1,
            10_000,
            "How many users, accounts and pending reasons get their own Prometheus series. The rest share `(others)`.");

    private static final Setting<Integer> MAX_NODES =
            Setting.integer("metrics.max-nodes", 1000, "A cluster with more nodes gets no Prometheus series per node.");
    private static final Setting<Optional<String>> SOURCE = Setting.optionalChoice(
                    "scheduler.source",
                    List.of("cli", "none"),
                    "Whether the agent polls `squeue`, `sinfo`, `scontrol` and `sdiag`.")
            .defaultShownAs("cli if squeue is on the path");
    private static final Setting<Optional<Path>> BIN_DIR =
            Setting.path("scheduler.bin-dir", "Where those commands are, if not on the path.");
    private static final Setting<Duration> INTERVAL = Setting.duration(
                    "scheduler.interval", "60s", "The time from one poll to the next.")
            .map(SchedulerFeature::atLeastASecond);
    private static final Setting<Duration> TIMEOUT = Setting.duration(
                    "scheduler.timeout", "30s", "How long each command may take before it is killed.")
            .map(SchedulerFeature::atLeastASecond);
    private static final Setting<Duration> VANISH_AFTER = Setting.duration(
            "scheduler.vanish-after",
            "15m",
            "An unfinished run is closed once `squeue` has not listed it for this long.");
    private static final Setting<Integer> MAX_EVENTS = Setting.integer(
            "scheduler.max-events",
            2000,
            "The most changes of pending reason, and the most vanished runs, that one poll appends.");

    @Override
    public List<Setting<?>> settings() {
        return List.of(SOURCE, BIN_DIR, INTERVAL, TIMEOUT, VANISH_AFTER, MAX_EVENTS, MAX_NAMES, MAX_NODES);
    }

    @Override
    public void start(Service service) {
        Config config = service.config();
        if (service.has(Role.API)) {
            var view = new ClusterView(service.clock());
            service.provide(ClusterView.class, view);
            service.metrics().register(new ClusterSeries(view, config.get(MAX_NAMES), config.get(MAX_NODES)));
            service.worker("cluster-view", () -> view.follow(service.log()));
        }
        if (service.has(Role.AGENT) && polls(config)) {
            var poller = new Poller(
                    poll(config),
                    new PendingReasons(config.get(MAX_EVENTS)),
                    new MissingRuns(config.get(VANISH_AFTER), config.get(MAX_EVENTS), System.getProperty("user.name")),
                    QueryFeature.indexForPoll(service),
                    service.log(),
                    service.clock());
            service.status().add("scheduler", poller::status);
            service.worker("scheduler-poll", poller::run);
        }
    }

    @Override
    public void doctor(Config config, Findings findings) {
        if (!polls(config)) {
            return;
        }
        String remedy = "make squeue, sinfo, scontrol and sdiag work for Weir's user, or set scheduler.source to none";
        try {
            SchedulerPoll poll = poll(config);
            ClusterConfig cluster = poll.config(Instant.now());
            poll.poll(cluster, Instant.now()).samples().stream()
                    .map(Sample::getFailure)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .ifPresentOrElse(
                            failure -> findings.fault("scheduler", failure, remedy),
                            () -> findings.ok("scheduler", "the commands answer for " + cluster.cluster()));
            if (cluster.privateJobs()) {
                findings.warning(
                        "scheduler",
                        "PrivateData=jobs hides other users' jobs from squeue, unless Weir's user is an operator",
                        "if it is not: sacctmgr modify user weir set adminlevel=operator");
            }
        } catch (IOException e) {
            findings.fault("scheduler", String.valueOf(e.getMessage()), remedy);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static SchedulerPoll poll(Config config) {
        return new SchedulerPoll(new SlurmCommands(config.get(BIN_DIR), config.get(TIMEOUT)), config.get(INTERVAL));
    }

    private static boolean polls(Config config) {
        return config.get(SOURCE)
                .map("cli"::equals)
                .orElseGet(() -> config.get(BIN_DIR).isPresent()
                        || Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                                .anyMatch(directory -> Files.isExecutable(Path.of(directory, "squeue"))));
    }

    private static Duration atLeastASecond(Duration duration) {
        if (duration.toSeconds() < 1) {
            throw new IllegalArgumentException("must be at least 1s");
        }
        return duration;
    }
}
