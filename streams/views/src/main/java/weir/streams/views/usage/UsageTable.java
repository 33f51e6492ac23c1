package weir.streams.views.usage;

import static weir.streams.views.index.RocksStore.key;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;
import weir.schemas.serde.StateSerde;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.index.RocksStore;

/** The topic {@code usage} on disk, by hour, so that a query costs the hours it asks for. One thread writes. */
public final class UsageTable implements AutoCloseable {
    private static final StateSerde<Usage> SERDE = StateSerde.of(Usage.class);
    private static final byte POSITION = 'p';
    private static final byte TOTAL = 't';

    private final RocksStore store;

    /** @param origin identifies the topic; a table made from another is emptied */
    public UsageTable(Path directory, String origin) {
        store = RocksStore.copyOf(origin, directory);
    }

    /** By partition, the offset to go on from. */
    public Map<Integer, Long> positions() {
        return store.read(view -> {
            var positions = new HashMap<Integer, Long>();
            var entries = view.range(new byte[] {POSITION}, new byte[] {POSITION + 1});
            for (; entries.isValid(); entries.next()) {
                positions.put(
                        (int) ByteBuffer.wrap(entries.key()).getLong(1),
                        ByteBuffer.wrap(entries.value()).getLong());
            }
            entries.status();
            return positions;
        });
    }

    /** Stores the latest total of each key, where null is a tombstone, together with the offsets that follow them. */
    public void apply(Map<String, @Nullable Usage> totals, Map<Integer, Long> positions) {
        store.write((batch, before) -> {
            for (var total : totals.entrySet()) {
                byte[] key = key(TOTAL, UsageTotals.hourOf(total.getKey()), total.getKey());
                Usage usage = total.getValue();
                if (usage == null) {
                    batch.delete(key);
                } else {
                    batch.put(key, SERDE.encode(usage));
                }
            }
            for (var position : positions.entrySet()) {
                batch.put(
                        key(POSITION, position.getKey(), ""),
                        ByteBuffer.allocate(Long.BYTES)
                                .putLong(position.getValue())
                                .array());
            }
        });
    }

    /** Hands over, oldest first, the totals of the hours that begin from {@code start} and before {@code end}. */
    public void forEach(long start, long end, Consumer<Usage> action) {
        store.read(view -> {
            var entries = view.range(key(TOTAL, Math.max(0, start), ""), key(TOTAL, Math.max(0, end), ""));
            for (; entries.isValid(); entries.next()) {
                action.accept(SERDE.decode(entries.value()));
            }
            entries.status();
            return true;
        });
    }

    /** The hour of the oldest total. */
    public OptionalLong firstHour() {
        return store.read(view -> {
            var entries = view.range(new byte[] {TOTAL}, new byte[] {TOTAL + 1});
            entries.status();
            return entries.isValid()
                    ? OptionalLong.of(ByteBuffer.wrap(entries.key()).getLong(1))
                    : OptionalLong.empty();
        });
    }

    @Override
    public void close() {
        store.close();
    }
}
