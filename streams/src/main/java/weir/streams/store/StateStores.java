package weir.streams.store;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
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
            entries.forEachRemaining(entry -> action.accept(entry.key, entry.value));
        }
    }

    /** Up to {@code most} entries, from this key on. */
    public static <V> List<KeyValue<String, V>> page(KeyValueStore<String, V> store, String from, int most) {
        var page = new ArrayList<KeyValue<String, V>>();
        try (var entries = store.range(from, String.valueOf(Character.MAX_VALUE))) {
            while (page.size() < most && entries.hasNext()) {
                page.add(entries.next());
            }
        }
        return page;
    }

    /** The first key that can follow this one. */
    public static String after(String key) {
        return key + '\0';
    }
}
