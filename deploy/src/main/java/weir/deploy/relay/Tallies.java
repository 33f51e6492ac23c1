package weir.deploy.relay;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** The running relay's counts. */
final class Tallies {
    private final AtomicLongArray counts = new AtomicLongArray(Tally.values().length);

    @SuppressWarnings("EnumOrdinal") // The array never leaves this class.
    void add(Tally tally, long more) {
        counts.addAndGet(tally.ordinal(), more);
    }

    Map<Tally, Long> snapshot() {
        var snapshot = new EnumMap<Tally, Long>(Tally.class);
        int at = 0;
        for (var tally : Tally.values()) {
            snapshot.put(tally, counts.get(at++));
        }
        return snapshot;
    }
}
