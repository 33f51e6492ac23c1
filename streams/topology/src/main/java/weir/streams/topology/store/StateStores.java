package weir.streams.topology.store;

import com.google.common.collect.Streams;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import weir.schemas.serde.StateSerde;

/** The kinds of state store that the topologies use. All have text keys and a changelog. */
public final class StateStores {
    private StateStores() {}

    public static <V extends SpecificRecord> StoreBuilder<KeyValueStore<String, V>> onDisk(String name, Class<V> type) {
        return Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), Serdes.String(), StateSerde.of(type))
                .withCachingEnabled();
    }

    public static <V> StoreBuilder<KeyValueStore<String, V>> inMemory(String name, Serde<V> serde) {
        return Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(name), Serdes.String(), serde);
    }

    /** The action must not write to the store. */
    public static <V> void forEach(KeyValueStore<String, V> store, String prefix, BiConsumer<String, V> action) {
        try (var entries = store.range(prefix, prefix + Character.MAX_VALUE)) {
            present(entries).forEach(entry -> action.accept(entry.key, entry.value));
        }
    }

    /** Up to {@code most} entries, from this key on. */
    public static <V> List<KeyValue<String, V>> page(KeyValueStore<String, V> store, String from, int most) {
        try (var entries = store.range(from, String.valueOf(Character.MAX_VALUE))) {
            return present(entries).limit(most).toList();
        }
    }

    /** Up to {@code most} values between two keys, the last first. */
    public static <V> List<V> last(KeyValueStore<String, V> store, String from, String to, int most) {
        try (var entries = store.reverseRange(from, to)) {
            return present(entries).limit(most).map(entry -> entry.value).toList();
        }
    }

    /** A scan can meet a deletion that is still in the store's cache, as an entry without a value. */
    private static <V> Stream<KeyValue<String, V>> present(Iterator<KeyValue<String, V>> entries) {
        return Streams.stream(entries).filter(entry -> entry.value != null);
    }

    /** The first key that can follow this one. */
    public static String after(String key) {
        return key + '\0';
    }
}
