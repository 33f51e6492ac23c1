package weir.streams.topology.store;

import java.time.Duration;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;

/**
 * Goes round a store for ever, a slice at a time, so that finding old entries never holds up new work. It stores its
 * place, since a round can take longer than the time between two restarts.
 */
public final class StoreSweep<V> {
    private static final Duration PAUSE = Duration.ofMinutes(1);

    /** With four partitions, this visits nearly three million entries a day. */
    private static final int SLICE = 500;

    private static final Duration SHORT_PAUSE = Duration.ofMillis(100);

    private final KeyValueStore<String, String> places;
    private final KeyValueStore<String, V> store;
    private final ObjLongConsumer<KeyValue<String, V>> visitor;
    private Cancellable hurrying = () -> {};

    private StoreSweep(
            KeyValueStore<String, String> places,
            KeyValueStore<String, V> store,
            ObjLongConsumer<KeyValue<String, V>> visitor) {
        this.places = places;
        this.store = store;
        this.visitor = visitor;
    }

    /** A store for the places of all the sweeps of one processor. */
    public static StoreBuilder<KeyValueStore<String, String>> places(String name) {
        return StateStores.inMemory(name, Serdes.String());
    }

    /** The visitor gets each entry and the time in epoch milliseconds, and may write to the store. */
    public static <V> StoreSweep<V> schedule(
            ProcessingContext context,
            String places,
            KeyValueStore<String, V> store,
            ObjLongConsumer<KeyValue<String, V>> visitor) {
        StoreSweep<V> sweep = new StoreSweep<>(context.getStateStore(places), store, visitor);
        context.schedule(PAUSE, PunctuationType.WALL_CLOCK_TIME, sweep::visitSlice);
        return sweep;
    }

    /** Takes the rest of the present round at ten slices a second. */
    public void hurry(ProcessingContext context) {
        hurrying = context.schedule(SHORT_PAUSE, PunctuationType.WALL_CLOCK_TIME, this::visitSlice);
    }

    private void visitSlice(long now) {
        String from = places.get(store.name());
        var slice = StateStores.page(store, from == null ? "" : from, SLICE);
        if (slice.size() == SLICE) {
            places.put(store.name(), StateStores.after(slice.get(SLICE - 1).key));
        } else {
            hurrying.cancel();
            if (from != null) {
                places.delete(store.name());
            }
        }
        slice.forEach(entry -> visitor.accept(entry, now));
    }
}
