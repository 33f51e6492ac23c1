package weir.streams.topology.ledger;

import java.util.Set;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.avro.Charge;

/** What was charged for the runs that have expired. Usage is kept for good, so a run that comes again must be known. */
final class ExpiredCharges {
    /** How far a start that is known only from a hook's call can be from the true one. */
    private static final long START_SLACK = 300;

    private final KeyValueStore<String, Charge> store;
    private final LedgerStores stores;

    ExpiredCharges(ProcessingContext context, LedgerStores stores) {
        store = context.getStateStore(LedgerStores.EXPIRED);
        this.stores = stores;
    }

    void remember(String runKey, Charge charge) {
        store.put(prefix(RunKey.parse(runKey), charge.getStartTime()) + runKey, charge);
        if (charge.getStartTime() > stores.state().getLatestExpiredStart()) {
            stores.state().setLatestExpiredStart(charge.getStartTime());
            stores.saveState();
        }
    }

    /** The entry of the same run: one with its key or, where either key is provisional, one that ran at the same time. */
    @Nullable
    KeyValue<String, Charge> find(String runKey, Charge charge, Set<String> taken) {
        long start = charge.getStartTime();
        if (start - START_SLACK > stores.state().getLatestExpiredStart()) {
            return null;
        }
        var key = RunKey.parse(runKey);
        KeyValue<String, Charge> nearest = null;
        try (var entries = store.range(prefix(key, start - START_SLACK), prefix(key, start + START_SLACK + 1))) {
            while (entries.hasNext()) {
                var entry = entries.next();
                if (entry.key.endsWith("#" + runKey)) {
                    return entry;
                }
                boolean provisional =
                        key.provisional() || RunKey.parse(entry.key).provisional();
                if (provisional
                        && !taken.contains(entry.key)
                        && overlap(charge, entry.value)
                        && (nearest == null
                                || Math.abs(entry.value.getStartTime() - start)
                                        < Math.abs(nearest.value.getStartTime() - start))) {
                    nearest = entry;
                }
            }
        }
        return nearest;
    }

    void forget(String key) {
        store.put(key, null);
    }

    /** The attempts of one job id follow one another. */
    private static boolean overlap(Charge one, Charge other) {
        return one.getStartTime() == other.getStartTime()
                || (one.getStartTime() < other.getEndTime() && other.getStartTime() < one.getEndTime());
    }

    private static String prefix(RunKey run, long start) {
        return RunKey.job(run.cluster(), run.jobId()) + "#" + LedgerStores.sortable(start) + "#";
    }
}
