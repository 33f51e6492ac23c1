package weir.connectors.slurm.accounting.worker;

import com.google.common.primitives.Longs;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.FactType;

/**
 * How far the poll or a backfill has come in one cluster.
 *
 * @param cursor the source's own, which gives its next page
 * @param since where a backfill began; for the poll, the time from which it and backfills have left no gap
 * @param reached the end time up to which a backfill has read
 */
record Checkpoint(Map<String, String> cursor, @Nullable Long since, long reached, boolean done) {
    static final Checkpoint START = ofPoll(Map.of(), null);

    private static final String SINCE = "since";
    private static final String REACHED = "reached";
    private static final String DONE = "done";

    static Checkpoint ofPoll(Map<String, String> cursor, @Nullable Long since) {
        return new Checkpoint(cursor, since, 0, false);
    }

    static FactType<Checkpoint> ofPolls(String source) {
        return new FactType<>("poll-" + source, Checkpoint::decodePoll, Checkpoint::encodePoll);
    }

    static FactType<Checkpoint> ofBackfills(String source) {
        return new FactType<>("backfill-" + source, Checkpoint::decode, Checkpoint::encode);
    }

    private static Checkpoint decodePoll(Map<String, String> stored) {
        var cursor = new HashMap<>(stored);
        return ofPoll(cursor, Longs.tryParse(String.valueOf(cursor.remove(SINCE))));
    }

    private Map<String, String> encodePoll() {
        var stored = new HashMap<>(cursor);
        if (since != null) {
            stored.put(SINCE, since.toString());
        }
        return stored;
    }

    private static Checkpoint decode(Map<String, String> stored) {
        return new Checkpoint(
                stored,
                Longs.tryParse(stored.getOrDefault(SINCE, "")),
                Long.parseLong(stored.getOrDefault(REACHED, "0")),
                stored.containsKey(DONE));
    }

    private Map<String, String> encode() {
        var stored = new HashMap<>(cursor);
        stored.put(SINCE, String.valueOf(since));
        stored.put(REACHED, Long.toString(reached));
        if (done) {
            stored.put(DONE, "true");
        }
        return stored;
    }
}
