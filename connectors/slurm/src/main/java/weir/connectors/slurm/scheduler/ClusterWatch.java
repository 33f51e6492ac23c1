package weir.connectors.slurm.scheduler;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.host.HostAccounts;
import weir.connectors.runtime.text.Causes;

/**
 * Knows the {@link ClusterRules} for as long as someone asks for them. It reads them at most once a minute, on its own
 * thread, and never while nobody asks. Thread-safe.
 */
public final class ClusterWatch {
    private static final Logger log = LoggerFactory.getLogger(ClusterWatch.class);
    private static final Duration READ_AGAIN_AFTER = Duration.ofMinutes(1);

    /** Older rules are not used, so the stand-ins follow a change of PrivateData within this time. */
    private static final Duration TRUSTED_FOR = Duration.ofMinutes(2);

    private static final Duration TRY_AGAIN_AFTER = Duration.ofSeconds(15);

    private final SlurmCommands commands;
    private final InstantSource clock;
    private @Nullable ClusterRules known;
    private Instant readAt = Instant.MIN;
    private Instant due = Instant.MIN;
    private @Nullable CompletableFuture<Optional<ClusterRules>> wanted;

    public ClusterWatch(SlurmCommands commands, InstantSource clock) {
        this.commands = commands;
        this.clock = clock;
    }

    /** Complete at once, unless the rules must be read first. Empty if slurmctld does not answer. */
    public synchronized CompletableFuture<Optional<ClusterRules>> rules() {
        Instant now = clock.instant();
        if (wanted == null && !now.isBefore(due)) {
            wanted = new CompletableFuture<>();
            notifyAll();
        }
        if (known != null && now.isBefore(readAt.plus(TRUSTED_FOR))) {
            return CompletableFuture.completedFuture(Optional.of(known));
        }
        return wanted != null ? wanted : CompletableFuture.completedFuture(Optional.empty());
    }

    /** Runs until interrupted. */
    public void run() throws InterruptedException {
        while (!Thread.currentThread().isInterrupted()) {
            readWhenWanted();
        }
    }

    void readWhenWanted() throws InterruptedException {
        CompletableFuture<Optional<ClusterRules>> answer = awaitWanted();
        Instant began = clock.instant();
        Optional<ClusterRules> rules = read();
        synchronized (this) {
            wanted = null;
            due = clock.instant().plus(rules.isPresent() ? READ_AGAIN_AFTER : TRY_AGAIN_AFTER);
            if (rules.isPresent()) {
                known = rules.get();
                readAt = began;
            }
        }
        answer.complete(rules);
    }

    private synchronized CompletableFuture<Optional<ClusterRules>> awaitWanted() throws InterruptedException {
        while (wanted == null) {
            wait();
        }
        return wanted;
    }

    private Optional<ClusterRules> read() throws InterruptedException {
        ClusterConfig slurmctld =
                ask("scontrol", ClusterConfig.ARGUMENTS, ClusterConfig::parse).orElse(null);
        if (slurmctld == null) {
            return Optional.empty();
        }
        String self = System.getProperty("user.name");
        Optional<Set<String>> operators = ask("scontrol", Operators.ARGUMENTS, Operators::parse)
                .filter(names ->
                        !slurmctld.has("PrivateData", "users") || names.contains(self) || slurmctld.isSuperuser(self));
        Optional<Map<String, Partition>> partitions = ask("scontrol", Partition.ARGUMENTS, Partition::parse);
        boolean mayBeFederated = ask(
                        "scontrol",
                        List.of("show", "federation"),
                        output -> output.lines().anyMatch(line -> line.startsWith("Federation:")))
                .orElse(true);
        boolean hasSlurmdbd = slurmctld.has("AccountingStorageType", "slurmdbd");
        List<String> clusters = hasSlurmdbd
                ? ask(
                                "sacctmgr",
                                ClusterConfig.CLUSTER_ARGUMENTS,
                                output -> output.lines().toList())
                        .orElse(List.of())
                : List.of();
        return Optional.of(new ClusterRules(
                slurmctld,
                hasSlurmdbd
                        ? ask("sacctmgr", ClusterConfig.ARGUMENTS, ClusterConfig::parseSlurmdbd)
                                .map(config -> config.withClusters(clusters))
                        : Optional.empty(),
                operators,
                partitions,
                members(partitions.orElse(Map.of())),
                mayBeFederated));
    }

    private static Map<String, Set<String>> members(Map<String, Partition> partitions) {
        List<String> groups = partitions.values().stream()
                .flatMap(partition -> partition.groups().stream())
                .distinct()
                .toList();
        var members = new HashMap<String, Set<String>>();
        if (!groups.isEmpty()) {
            HostAccounts.entries("group", groups)
                    .forEach(fields ->
                            members.put(fields[0], Set.copyOf(Splitter.on(',').splitToList(fields[3]))));
        }
        return members;
    }

    private <T> Optional<T> ask(String program, List<String> arguments, SlurmCommands.Parser<T> parser)
            throws InterruptedException {
        try {
            return Optional.of(commands.run(program, arguments, parser).value());
        } catch (IOException e) {
            log.warn(
                    "The stand-ins hand over what depends on '{} {}': {}",
                    program,
                    String.join(" ", arguments),
                    Causes.of(e));
            return Optional.empty();
        }
    }
}
