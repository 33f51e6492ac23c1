package weir.deploy.api.waiting;

import static java.util.stream.Collectors.toSet;

import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.worker.TopicFollower;
import weir.connectors.runtime.worker.Workers;
import weir.connectors.slurm.accounting.worker.AccountingHistory;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.query.IndexCatchUp;

/**
 * Finds out whether what waiters miss is really missing. A check goes through stages, for as long as it is still needed:
 * the ledger and the index catch up, squeue is asked, and accounting is asked. Each stage has one thread, which takes
 * all its checks at once, so the calls to Slurm do not grow with the waiters.
 */
public final class SlurmChecks {
    private static final Logger logger = LoggerFactory.getLogger(SlurmChecks.class);

    /** Keeps a question far below Kafka's limit on a record. */
    private static final int MOST_AT_ONCE = 10_000;

    private static final long RETRY_MILLIS = 1000;

    /** One thing to make sure of. It is told apart from others by identity. */
    static final class Check {
        final long jobId;
        final Consumer<Check> afterStage;
        private int stage;

        /** @param afterStage called on the stage's thread, once the index has been told all that the stage found */
        Check(long jobId, Consumer<Check> afterStage) {
            this.jobId = jobId;
            this.afterStage = afterStage;
        }
    }

    private record Stage(String name, Optional<JobFinder> finder, Set<Check> waiting) {
        boolean asksSlurm() {
            return finder.filter(JobFinder::isAvailable).isPresent();
        }
    }

    /** Returns once the index has all that is in the log. */
    interface CatchUp {
        void await() throws InterruptedException;
    }

    private final List<Stage> stages = new ArrayList<>();
    private final CatchUp catchUp;
    private final Workers.Task hearFacts;

    SlurmChecks(CatchUp catchUp, List<JobFinder> finders, Workers.Task hearFacts) {
        this.catchUp = catchUp;
        this.hearFacts = hearFacts;
        stages.add(new Stage("index", Optional.empty(), new LinkedHashSet<>()));
        finders.forEach(finder -> stages.add(new Stage(finder.name(), Optional.of(finder), new LinkedHashSet<>())));
    }

    /** @param accounting empty if nothing answers lookups */
    public static SlurmChecks of(
            KafkaLog log,
            IndexCatchUp catchUp,
            Optional<AccountingHistory> accounting,
            boolean isAccountingPolled,
            Clock clock) {
        var finders = new ArrayList<JobFinder>(List.of(new QueueFinder(log, clock)));
        accounting.ifPresent(source -> finders.add(new AccountingFinder(source, isAccountingPolled, log)));
        var facts = new TopicFollower<>(
                log,
                log.topics().clusterFacts(),
                Map.of(),
                (entries, next) -> finders.forEach(finder -> entries.forEach(finder::hear)));
        return new SlurmChecks(catchUp::await, finders, facts::run);
    }

    void start(Workers workers) {
        workers.start("wait-facts", hearFacts);
        stages.forEach(stage -> workers.start("wait-" + stage.name(), () -> serve(stage)));
    }

    boolean canAskSlurm() {
        return stages.stream().anyMatch(Stage::asksSlurm);
    }

    synchronized void begin(Check check) {
        stages.get(0).waiting().add(check);
        notifyAll();
    }

    /** Hands the check to the next stage. False if there is none. */
    synchronized boolean passOn(Check check) {
        while (++check.stage < stages.size()) {
            if (stages.get(check.stage).asksSlurm()) {
                stages.get(check.stage).waiting().add(check);
                notifyAll();
                return true;
            }
        }
        return false;
    }

    synchronized void drop(Check check) {
        stages.forEach(stage -> stage.waiting().remove(check));
    }

    private void serve(Stage stage) throws InterruptedException {
        while (true) {
            // They stay in the stage until they are done, in case this thread fails.
            List<Check> checks = next(stage);
            if (stage.finder().isPresent()) {
                stage.finder()
                        .get()
                        .find(checks.stream().map(check -> check.jobId).collect(toSet()));
            }
            awaitIndex();
            checks.forEach(this::drop);
            checks.forEach(check -> check.afterStage.accept(check));
        }
    }

    private synchronized List<Check> next(Stage stage) throws InterruptedException {
        while (stage.waiting().isEmpty()) {
            wait();
        }
        return stage.waiting().stream().limit(MOST_AT_ONCE).toList();
    }

    private void awaitIndex() throws InterruptedException {
        while (true) {
            try {
                catchUp.await();
                return;
            } catch (ApiException stalled) {
                logger.debug("Waiters wait for the ledger: {}", stalled.getMessage());
                Thread.sleep(RETRY_MILLIS);
            }
        }
    }
}
