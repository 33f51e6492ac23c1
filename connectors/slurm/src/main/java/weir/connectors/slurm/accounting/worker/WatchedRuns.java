package weir.connectors.slurm.accounting.worker;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;

/**
 * The runs that each poll also looks up, for as long as someone asks about them. The poll itself does not see a running
 * job's steps come and go, and with sacct it misses held jobs. Thread-safe.
 */
public final class WatchedRuns {
    /** What one statement, or one sacct, can be asked for. */
    public static final int MOST = 1000;

    private static final Duration KEPT = Duration.ofSeconds(20);

    /** @param keys of the runs */
    record Round(Set<String> keys, List<Lookup> lookups, Instant began) {}

    private record Watch(Lookup lookup, Instant until) {}

    private final Map<String, Watch> watches = new HashMap<>();
    private Round last = new Round(Set.of(), List.of(), Instant.EPOCH);
    private Instant logged = Instant.EPOCH;
    private CompletableFuture<Void> next = new CompletableFuture<>();

    /** False, and nothing is added, if there would be too many. */
    public synchronized boolean watch(Collection<Run> runs, Instant now) {
        watches.values().removeIf(watch -> watch.until().isBefore(now));
        long added = runs.stream()
                .filter(run -> !watches.containsKey(run.getRunKey()))
                .count();
        if (watches.size() + added > MOST) {
            return false;
        }
        for (Run run : runs) {
            var lookup = new Lookup(run.getCluster(), run.getJobId(), false, Runs.since(run));
            watches.put(run.getRunKey(), new Watch(lookup, now.plus(KEPT)));
        }
        return true;
    }

    /** When the last round's answers reached the log, if it had all these runs and began no earlier than {@code oldest}. */
    public synchronized Optional<Instant> logged(Collection<Run> runs, Instant oldest) {
        boolean serves = !last.began().isBefore(oldest)
                && runs.stream().map(Run::getRunKey).allMatch(last.keys()::contains);
        return serves ? Optional.of(logged) : Optional.empty();
    }

    /** Completes when another round is in the log. */
    public synchronized CompletableFuture<?> nextRound() {
        return next;
    }

    /** @param cluster empty for sacct's local one */
    synchronized Round begin(String cluster, Instant now) {
        watches.values().removeIf(watch -> watch.until().isBefore(now));
        var byJob = new HashMap<Long, Lookup>();
        for (Watch watch : watches.values()) {
            Lookup lookup = watch.lookup();
            if (cluster.isEmpty() || cluster.equalsIgnoreCase(lookup.getCluster())) {
                byJob.merge(
                        lookup.getJobId(),
                        lookup,
                        (one, other) -> one.getSinceTime() < other.getSinceTime() ? one : other);
            }
        }
        return new Round(Set.copyOf(watches.keySet()), List.copyOf(byJob.values()), now);
    }

    void end(Round round, Instant now) {
        if (round.lookups().isEmpty()) {
            return;
        }
        CompletableFuture<Void> ended;
        synchronized (this) {
            last = round;
            logged = now;
            ended = next;
            next = new CompletableFuture<>();
        }
        ended.complete(null);
    }
}
