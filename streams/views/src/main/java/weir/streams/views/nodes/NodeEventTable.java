package weir.streams.views.nodes;

import static java.util.Objects.requireNonNullElse;
import static weir.streams.views.index.RocksStore.key;

import com.google.common.primitives.Longs;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.NodeEvent;
import weir.schemas.serde.StateSerde;
import weir.streams.views.index.RocksStore;
import weir.streams.views.index.TimeRange;

/** The topic {@code node-events} on disk, by week, so that a query costs the weeks it asks for. One thread writes. */
public final class NodeEventTable implements AutoCloseable {
    private static final StateSerde<NodeEvent> SERDE = StateSerde.of(NodeEvent.class);
    private static final long WEEK = 7 * 86_400;
    /** A longer event, or one with a wrong date, stays among the open ones instead of filling years of weeks. */
    private static final long MOST_WEEKS = 100;

    private static final byte[] POSITION = {'p'};
    private static final byte BY_KEY = 'k';
    private static final byte BY_WEEK = 'w';
    private static final byte OPEN = 'n';
    private static final byte MARK = 'm';

    private final RocksStore store;

    /** @param origin identifies the topic; a table made from another is emptied */
    public NodeEventTable(Path directory, String origin) {
        store = RocksStore.copyOf(origin, directory);
    }

    /** The offset to go on from, in the topic's one partition. */
    public Map<Integer, Long> positions() {
        return store.read(view -> {
            byte[] stored = view.get(POSITION);
            return Map.of(0, stored == null ? 0 : Longs.fromByteArray(stored));
        });
    }

    /** Stores the latest record of each key, where null is a tombstone, together with the offset that follows them. */
    public void apply(Map<String, @Nullable NodeEvent> events, Map<Integer, Long> positions) {
        store.write((batch, before) -> {
            for (var entry : events.entrySet()) {
                byte[] stored = before.get(key(BY_KEY, 0, entry.getKey()));
                for (byte[] key : stored == null ? List.<byte[]>of() : keys(entry.getKey(), SERDE.decode(stored))) {
                    batch.delete(key);
                }
                NodeEvent event = entry.getValue();
                if (event != null) {
                    byte[] value = SERDE.encode(event);
                    for (byte[] key : keys(entry.getKey(), event)) {
                        batch.put(key, value);
                    }
                }
            }
            batch.put(POSITION, Longs.toByteArray(positions.getOrDefault(0, 0L)));
        });
    }

    /** Hands over the events that touch the range, by the rule of {@code sacctmgr show event}. */
    public void forEach(TimeRange range, Consumer<NodeEvent> action) {
        long first = range.start() / WEEK;
        Consumer<NodeEvent> touching = event -> {
            if (event.getStartTime() < range.end()
                    && requireNonNullElse(event.getEndTime(), Long.MAX_VALUE) >= range.start()) {
                action.accept(event);
            }
        };
        scan(key(BY_WEEK, first, ""), key(BY_WEEK, range.end() / WEEK + 1, ""), (week, event) -> {
            if (week == Math.max(first, event.getStartTime() / WEEK)) {
                touching.accept(event);
            }
        });
        scan(key(OPEN, 0, ""), key(OPEN, 1, ""), (none, event) -> touching.accept(event));
    }

    /** By cluster, when accounting's events were last read. */
    public Map<String, Long> lastRead() {
        var times = new TreeMap<String, Long>();
        scan(
                key(MARK, 0, ""),
                key(MARK, 1, ""),
                (none, mark) -> times.put(mark.getCluster(), requireNonNullElse(mark.getEndTime(), 0L)));
        return times;
    }

    @Override
    public void close() {
        store.close();
    }

    private void scan(byte[] from, byte[] until, BiConsumer<Long, NodeEvent> action) {
        store.read(view -> {
            var entries = view.range(from, until);
            for (; entries.isValid(); entries.next()) {
                action.accept(ByteBuffer.wrap(entries.key()).getLong(1), SERDE.decode(entries.value()));
            }
            entries.status();
            return true;
        });
    }

    private static List<byte[]> keys(String name, NodeEvent event) {
        var keys = new ArrayList<>(List.of(key(BY_KEY, 0, name)));
        long first = event.getStartTime() / WEEK;
        long last = Math.max(first, requireNonNullElse(event.getEndTime(), Long.MAX_VALUE) / WEEK);
        if (NodeEvents.isMark(event)) {
            keys.add(key(MARK, 0, name));
        } else if (last - first > MOST_WEEKS) {
            keys.add(key(OPEN, 0, name));
        } else {
            LongStream.rangeClosed(first, last).forEach(week -> keys.add(key(BY_WEEK, week, name)));
        }
        return keys;
    }
}
