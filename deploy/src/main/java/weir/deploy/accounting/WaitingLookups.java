package weir.deploy.accounting;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import weir.connectors.log.Entry;
import weir.schemas.avro.Lookup;

/** The lookups in hand, one for each job however often it was asked for. */
final class WaitingLookups {
    private record Job(String cluster, long id) {
        static Job of(Lookup lookup) {
            return new Job(lookup.getCluster(), lookup.getJobId());
        }
    }

    private record Waiting(Lookup lookup, long firstOffset) {
        Waiting and(Waiting later) {
            var widest = new Lookup(
                    lookup.getCluster(),
                    lookup.getJobId(),
                    lookup.getWholeGroup() || later.lookup.getWholeGroup(),
                    Math.min(lookup.getSinceTime(), later.lookup.getSinceTime()));
            return new Waiting(widest, firstOffset);
        }
    }

    private final Map<Job, Waiting> waiting = new LinkedHashMap<>();
    private final Deque<Entry<Lookup>> uncommitted = new ArrayDeque<>();

    void add(Entry<Lookup> entry) {
        var lookup = entry.value();
        uncommitted.add(entry);
        if (lookup != null) {
            waiting.merge(Job.of(lookup), new Waiting(lookup, entry.offset()), Waiting::and);
        }
    }

    int size() {
        return waiting.size();
    }

    List<Lookup> matching(Predicate<Lookup> condition) {
        return waiting.values().stream().map(Waiting::lookup).filter(condition).toList();
    }

    /** The oldest lookup, and the next ones of its cluster. */
    List<Lookup> batch(int most) {
        String cluster = waiting.keySet().iterator().next().cluster();
        return waiting.values().stream()
                .map(Waiting::lookup)
                .filter(lookup -> lookup.getCluster().equals(cluster))
                .limit(most)
                .toList();
    }

    /** Lets the others go first, in case it is this batch that fails and not accounting. */
    void putOff(List<Lookup> batch) {
        for (var lookup : batch) {
            var moved = waiting.remove(Job.of(lookup));
            if (moved != null) {
                waiting.put(Job.of(lookup), moved);
            }
        }
    }

    /** Returns the entry through which everything is now done, if that has moved. */
    Optional<Entry<Lookup>> finish(List<Lookup> batch) {
        batch.forEach(lookup -> waiting.remove(Job.of(lookup)));
        long firstWaiting =
                waiting.values().stream().mapToLong(Waiting::firstOffset).min().orElse(Long.MAX_VALUE);
        Optional<Entry<Lookup>> done = Optional.empty();
        while (!uncommitted.isEmpty() && uncommitted.getFirst().offset() < firstWaiting) {
            done = Optional.of(uncommitted.removeFirst());
        }
        return done;
    }

    void clear() {
        waiting.clear();
        uncommitted.clear();
    }
}
