package weir.deploy.accounting;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.accounting.AccountingException;
import weir.connectors.log.Backoff;
import weir.deploy.query.QueryFeature;
import weir.deploy.service.Service;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;
import weir.streams.index.RunIndex;
import weir.streams.index.RunQuery;
import weir.streams.index.Window;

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

    private final Service service;
    private final Walkable source;
    private final @Nullable RunIndex index;
    private Map<String, Tried> tried = new HashMap<>();
    private Instant nextCheck = Instant.MIN;

    StaleRuns(Service service, Walkable source) {
        this.service = service;
        this.source = source;
        this.index = QueryFeature.indexForPoll(service).orElse(null);
    }

    /** To follow a successful poll. */
    void check() throws AccountingException, InterruptedException {
        Instant now = service.clock().instant();
        if (index == null || now.isBefore(nextCheck) || !index.awaitCaughtUp(Duration.ofSeconds(1))) {
            return;
        }
        nextCheck = now.plus(BETWEEN_CHECKS);
        var polled = source.clusters();
        // Only a run without an end reaches into the far future.
        var open = index
                .query(RunQuery.during(new Window(Long.MAX_VALUE / 2, Long.MAX_VALUE))
                        .withIneligible()
                        .where(run -> !Runs.ended(run) && Runs.since(run) < now.getEpochSecond() - YOUNG_SECONDS))
                .stream();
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
                service.log().append(service.topics().accountingRequests(), run.getRunKey(), lookup);
                before = new Tried(before.times() + 1, now.plus(BACKOFF.delay(before.times() + 1)));
            }
            stillTried.put(run.getRunKey(), before);
        }
        service.log().flush();
        tried = stillTried;
    }

    private boolean isDropped(Run run, boolean isPolled) throws AccountingException, InterruptedException {
        return isPolled
                && !source.turns().peek(now -> source.accounting().holdsUnfinished(run.getCluster(), run.getJobId()));
    }
}
