package weir.connectors.slurm.accounting.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.runtime.text.Words;
import weir.connectors.runtime.worker.Lease;
import weir.connectors.slurm.accounting.Accounting;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.SqlAccounting;
import weir.streams.views.accounts.AccountTree;

/**
 * Copies the account trees and the nodes' events from accounting to the log. Jobs and mail do not depend on it, so a
 * failure shows in the status and leaves the service healthy.
 */
public final class RecordsPoller {
    private static final Logger logger = LoggerFactory.getLogger(RecordsPoller.class);
    private static final long NAP_MILLIS = 200;
    /** A slow poll is followed by a pause this many times as long, so a large site is not polled all the time. */
    private static final int REST_FACTOR = 100;

    private static final Duration QUICK = Duration.ofSeconds(2);
    private static final Duration FIRST_RETRY = Duration.ofSeconds(5);
    private static final Duration LONGEST_REST = Duration.ofMinutes(30);
    /** If the tree cannot be read for this long, its coordinators are dropped, since they may have lost the role. */
    private static final Duration LONGEST_TRUST = Duration.ofDays(1);
    /** Within Kafka's default limit on a record. */
    private static final long LARGEST_TREE_BYTES = 900_000;

    private final ClusterRecords source;
    private final AccountingGate gate;
    private final AccountingSettings settings;
    private final Duration retention;
    private final TopicLog log;
    private final Clock clock;
    private final Map<String, AccountTree> trees = new HashMap<>();
    private final Map<String, NodeEventCopier> copiers = new HashMap<>();
    private Instant treesRead;
    private int outages;
    private volatile long lastSuccess;
    private volatile String state = "waiting for its turn";

    private interface Reading<T> {
        T get() throws AccountingException, InterruptedException;
    }

    /** What went wrong in one poll, and how long it took. */
    private final class Round {
        final List<String> troubles = new ArrayList<>();
        /** How long accounting took over those that it answered. */
        Duration asking = Duration.ZERO;

        boolean metOutage;

        <T> T ask(Reading<T> reading) throws AccountingException, InterruptedException {
            AccountingGate.Question<T> timed = began -> {
                T answer = reading.get();
                asking = asking.plus(Duration.between(began, clock.instant()));
                return answer;
            };
            // Only a source that also serves lookups needs their lock. A sacctmgr that hangs must not hold them up.
            return source instanceof Accounting ? gate.peek(timed) : timed.ask(clock.instant());
        }

        /** The cause of an outage of the database is left out, since the status of the lookups gives it already. */
        void failed(String what, AccountingException e) {
            metOutage |= !e.isRefusal();
            boolean told = !e.isRefusal() && source instanceof SqlAccounting;
            troubles.add("cannot read " + what + (told ? " ('weir doctor' says why)" : ": " + e.getMessage()));
        }
    }

    public RecordsPoller(
            ClusterRecords source,
            AccountingGate gate,
            AccountingSettings settings,
            Duration retention,
            TopicLog log,
            Clock clock,
            Monitoring monitoring) {
        this.source = source;
        this.gate = gate;
        this.settings = settings;
        this.retention = retention;
        this.log = log;
        this.clock = clock;
        this.treesRead = clock.instant();
        monitoring.status("accounts and nodes", () -> state);
        monitoring.gauge(
                "weir_accounting_tree_success_timestamp_seconds",
                "When the account tree was last read here; 0 if never.",
                () -> lastSuccess);
    }

    /** Polls while this instance holds the lease. */
    public void run(Lease lease) throws InterruptedException {
        while (true) {
            state = "waiting for its turn";
            lease.await();
            takeOver();
            Instant last = Instant.EPOCH;
            for (Duration rest = Duration.ZERO; lease.isHeld(); Thread.sleep(NAP_MILLIS)) {
                if (Duration.between(last, clock.instant()).abs().compareTo(rest) >= 0) {
                    rest = poll();
                    last = clock.instant();
                }
            }
        }
    }

    /** Another instance may have written since this one last did. */
    void takeOver() {
        trees.clear();
        trees.putAll(AccountTree.FACT.read(log));
        copiers.clear();
        treesRead = clock.instant();
    }

    /** Returns how long to rest. */
    Duration poll() throws InterruptedException {
        var round = new Round();
        copyTrees(round);
        try {
            for (String cluster : settings.clusters().isEmpty() ? round.ask(source::clusters) : settings.clusters()) {
                copyEvents(cluster, round);
            }
        } catch (AccountingException e) {
            round.failed("the nodes' events", e);
        }
        String next = round.troubles.isEmpty()
                ? "read every " + Words.span(settings.treeInterval().toSeconds())
                : Secrets.mask(String.join("; ", round.troubles));
        if (!round.troubles.isEmpty() && !next.equals(state)) {
            logger.warn("Accounts and nodes: {}", next);
        }
        state = next;
        outages = round.metOutage ? outages + 1 : 0;
        Duration usual = outages == 0
                ? settings.treeInterval()
                : new Backoff(FIRST_RETRY, settings.treeInterval()).delay(outages);
        return round.asking.compareTo(QUICK) < 0
                ? usual
                : Comparators.max(usual, Comparators.min(LONGEST_REST, round.asking.multipliedBy(REST_FACTOR)));
    }

    private void copyTrees(Round round) throws InterruptedException {
        try {
            Map<String, AccountTree> answer = round.ask(source::accountTrees);
            for (String cluster : Set.copyOf(Sets.union(answer.keySet(), trees.keySet()))) {
                AccountTree tree = answer.get(cluster);
                if (tree != null && bytes(tree) > LARGEST_TREE_BYTES) {
                    round.troubles.add("the account tree of " + cluster + " is larger than the limit of "
                            + LARGEST_TREE_BYTES + " bytes");
                    tree = null;
                }
                AccountTree former = trees.getOrDefault(cluster, AccountTree.UNKNOWN);
                store(cluster, tree != null ? tree : former.withoutCoordinators());
            }
            if (answer.values().stream().noneMatch(AccountTree::knowsCoordinators)) {
                round.troubles.add("accounting does not show Weir the coordinators; 'weir doctor' says why");
            }
            treesRead = clock.instant();
            lastSuccess = treesRead.getEpochSecond();
        } catch (AccountingException e) {
            round.failed("the account tree", e);
            if (treesRead.plus(LONGEST_TRUST).isBefore(clock.instant())) {
                Map.copyOf(trees).forEach((cluster, tree) -> store(cluster, tree.withoutCoordinators()));
            }
        }
    }

    private void copyEvents(String cluster, Round round) throws InterruptedException {
        long now = clock.instant().getEpochSecond();
        // The first answer can hold all of history, and says nothing of what the next will cost.
        Duration before = round.asking;
        boolean first = !copiers.containsKey(cluster);
        try {
            copiers.computeIfAbsent(
                            cluster,
                            name -> new NodeEventCopier(log, name, Math.max(0, now - retention.toSeconds()), now))
                    .copy(since -> round.ask(() -> source.nodeEvents(cluster, since)), now);
        } catch (AccountingException e) {
            round.failed("the nodes' events of " + cluster, e);
        }
        if (first) {
            round.asking = before;
        }
    }

    private void store(String cluster, AccountTree tree) {
        if (!tree.equals(trees.get(cluster))) {
            AccountTree.FACT.append(log, cluster, tree);
            log.flush();
            trees.put(cluster, tree);
        }
    }

    private static long bytes(AccountTree tree) {
        return AccountTree.FACT.encode().apply(tree).toString().getBytes(UTF_8).length;
    }
}
