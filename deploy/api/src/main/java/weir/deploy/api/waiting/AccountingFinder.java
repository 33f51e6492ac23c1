package weir.deploy.api.waiting;

import com.google.common.collect.Iterables;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.worker.AccountingHistory;
import weir.connectors.slurm.accounting.worker.LookupWorker;
import weir.schemas.RunKey;
import weir.schemas.Topic;
import weir.schemas.avro.ClusterFact;
import weir.schemas.avro.Lookup;

/** Asks accounting, by ordinary lookups under its rate, for jobs that slurmctld has forgotten or is not asked about. */
final class AccountingFinder implements JobFinder {
    /** So few at a time that the lookups for mail hardly wait behind them. */
    private static final int AT_ONCE = 200;

    /** The ids above are Slurm's own marks, for which sacct would refuse the whole batch. */
    private static final long LARGEST_ID = 0xFFFF_FFF0L;

    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(15));
    private static final long POLL_MILLIS = 250;

    private final AccountingHistory source;
    private final KafkaLog log;
    private volatile boolean hasAnswered;

    /** @param isPolled if not, nothing would show that the source works, and it is taken to */
    AccountingFinder(AccountingHistory source, boolean isPolled, KafkaLog log) {
        this.source = source;
        this.log = log;
        this.hasAnswered = !isPolled;
    }

    @Override
    public String name() {
        return "accounting";
    }

    @Override
    public void hear(TopicRecord<ClusterFact> fact) {
        if (source.isMarkOfPoll(fact)) {
            hasAnswered = true;
        }
    }

    @Override
    public boolean isAvailable() {
        return hasAnswered;
    }

    @Override
    public void find(Set<Long> jobIds) throws InterruptedException {
        for (String cluster : clusters()) {
            for (List<Long> some : Iterables.partition(
                    jobIds.stream().filter(id -> id <= LARGEST_ID).toList(), AT_ONCE)) {
                lookUp(cluster, some);
            }
        }
    }

    private List<String> clusters() throws InterruptedException {
        for (int failures = 1; ; failures++) {
            try {
                return source.clusters();
            } catch (AccountingException outage) {
                Thread.sleep(BACKOFF.delay(failures).toMillis());
            }
        }
    }

    private void lookUp(String cluster, List<Long> jobIds) throws InterruptedException {
        Topic<Lookup> topic = log.topics().accountingRequests();
        var stored = jobIds.stream()
                .map(id -> log.append(topic, RunKey.job(cluster, id), new Lookup(cluster, id, true, 0L)))
                .toList();
        log.flush();
        Position last = stored.get(stored.size() - 1).join();
        // The worker commits a lookup once its answer is in the log.
        while (log.committed(log.topics().prefix() + LookupWorker.GROUP, topic.name())
                        .getOrDefault(last.partition(), 0L)
                <= last.offset()) {
            Thread.sleep(POLL_MILLIS);
        }
    }
}
