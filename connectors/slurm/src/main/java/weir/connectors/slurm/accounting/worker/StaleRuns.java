package weir.connectors.slurm.accounting.worker;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.slurm.accounting.AccountingException;
import weir.schemas.LookupKeys;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;
import weir.streams.views.index.IndexFollower;

/**
 * Looks up runs that Weir holds as unfinished and the poll does not, such as those of an old file. If accounting has
 * their end, that closes them. If not, it is asked ever more rarely.
 */
final class StaleRuns {
    private static final Duration BETWEEN_CHECKS = Duration.ofMinutes(5);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMinutes(10), Duration.ofDays(1));
    private static final int MOST_LOOKUPS = 500;
    private static final long YOUNG_SECONDS = 300;

    private record Tried(int times, Instant again) {}

    private final AccountingHistory source;
    private final IndexFollower index;
    private final TopicLog log;
    private final Clock clock;
    private Map<String, Tried> tried = new HashMap<>();
    private Instant nextCheck = Instant.MIN;

    StaleRuns(AccountingHistory source, IndexFollower index, TopicLog log, Clock clock) {
        this.source = source;
        this.index = index;
        this.log = log;
        this.clock = clock;
    }

    /** To follow a successful poll. */
    void check() throws AccountingException, InterruptedException {
        Instant now = clock.instant();
        if (now.isBefore(nextCheck) || !index.awaitCaughtUp(Duration.ofSeconds(1))) {
            return;
        }
        nextCheck = now.plus(BETWEEN_CHECKS);
        var polled = source.clusters();
        var open = index.index().unfinished(run -> Runs.since(run) < now.getEpochSecond() - YOUNG_SECONDS).stream();
        var stillTried = new HashMap<String, Tried>();
        int asked = 0;
        for (Run run : (Iterable<Run>) open::iterator) {
            if (!isDropped(run, polled.contains(run.getCluster()) || polled.contains(""))) {
                continue;
            }
            var before = tried.getOrDefault(run.getRunKey(), new Tried(0, now));
            if (asked < MOST_LOOKUPS && !now.isBefore(before.again())) {
                asked++;
                var lookup = new Lookup(run.getCluster(), run.getJobId(), false, 0L);
                log.append(log.topics().accountingRequests(), LookupKeys.ofBacklog(run.getRunKey()), lookup);
                before = new Tried(before.times() + 1, now.plus(BACKOFF.delay(before.times() + 1)));
            }
            stillTried.put(run.getRunKey(), before);
        }
        log.flush();
        tried = stillTried;
    }

    private boolean isDropped(Run run, boolean isPolled) throws AccountingException, InterruptedException {
        return isPolled
                && !source.gate().peek(now -> source.accounting().holdsUnfinished(run.getCluster(), run.getJobId()));
    }
}
