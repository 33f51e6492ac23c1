package weir.connectors.slurm.accounting.worker;

import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * How far back the poll and the backfills of this process leave no gap. The poll's checkpoint keeps that across
 * restarts. Thread-safe.
 */
public final class Coverage {
    /**
     * @param since the log has every run that ended at or after this epoch second, and every unfinished one
     * @param logged when the last of them was in the log
     */
    public record Reach(long since, Instant logged) {}

    private final Map<String, Reach> polled = new HashMap<>();
    private final Map<String, Reach> backfilled = new HashMap<>();

    /** Empty until the poll has caught up here. */
    public synchronized Optional<Reach> of(String cluster) {
        // With sacct, the local cluster has no name.
        String name = polled.containsKey(key(cluster)) ? key(cluster) : "";
        Reach poll = polled.get(name);
        Reach backfill = backfilled.getOrDefault(key(cluster), backfilled.get(name));
        boolean adjoins = poll != null
                && backfill != null
                && backfill.since() < poll.since()
                && backfill.logged().getEpochSecond() >= poll.since();
        return Optional.ofNullable(adjoins ? backfill : poll);
    }

    synchronized void polled(String cluster, Reach reach) {
        polled.merge(key(cluster), reach, (known, next) -> next.since() < known.since() ? next : known);
    }

    synchronized void backfilled(String cluster, Reach reach) {
        // It replaces any earlier backfill, unless the log is known to reach back as far already.
        if (of(cluster).filter(known -> known.since() <= reach.since()).isEmpty()) {
            backfilled.put(key(cluster), reach);
        }
    }

    private static String key(String cluster) {
        return cluster.toLowerCase(Locale.ROOT);
    }
}
