package weir.connectors.relay;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** The running relay's counts. */
final class RelayCounters {
    private final AtomicLongArray counts = new AtomicLongArray(RelayCounter.values().length);

    @SuppressWarnings("EnumOrdinal") // The array never leaves this class.
    void add(RelayCounter tally, long more) {
        counts.addAndGet(tally.ordinal(), more);
    }

    Map<RelayCounter, Long> snapshot() {
        var snapshot = new EnumMap<RelayCounter, Long>(RelayCounter.class);
        int at = 0;
        for (var tally : RelayCounter.values()) {
            snapshot.put(tally, counts.get(at++));
        }
        return snapshot;
    }
}
