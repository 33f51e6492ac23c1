package weir.streams.topology.store;

import java.time.Duration;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;

/** Goes round a store for ever, a slice at a time, so that finding old entries never holds up new work. */
public final class StoreSweep<V> {
    private static final Duration PAUSE = Duration.ofMinutes(1);

    /** With four partitions, this visits nearly three million entries a day. */
    private static final int SLICE = 500;

    private final KeyValueStore<String, V> store;
    private final ObjLongConsumer<KeyValue<String, V>> visitor;
    private String from = "";

    private StoreSweep(KeyValueStore<String, V> store, ObjLongConsumer<KeyValue<String, V>> visitor) {
        this.store = store;
        this.visitor = visitor;
    }

    /** The visitor gets each entry and the time in epoch milliseconds, and may write to the store. */
    public static <V> void schedule(
            ProcessingContext context, KeyValueStore<String, V> store, ObjLongConsumer<KeyValue<String, V>> visitor) {
        context.schedule(PAUSE, PunctuationType.WALL_CLOCK_TIME, new StoreSweep<>(store, visitor)::visitSlice);
    }

    private void visitSlice(long now) {
        var slice = StateStores.page(store, from, SLICE);
        from = slice.size() < SLICE ? "" : StateStores.after(slice.get(SLICE - 1).key);
        slice.forEach(entry -> visitor.accept(entry, now));
    }
}
