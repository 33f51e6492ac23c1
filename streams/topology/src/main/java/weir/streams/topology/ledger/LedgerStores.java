package weir.streams.topology.ledger;

import com.google.common.base.Strings;
import java.util.HashMap;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import weir.schemas.avro.Charge;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.ChargeSlice;
import weir.streams.avro.LedgerState;
import weir.streams.avro.StagedEvents;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.store.StoreSweep;

/** The stores of one task that folds events. None has a cache, since the task gathers its own writes. */
final class LedgerStores {
    static final String BEFORE_COMMIT = "fold-before-commit";
    static final String PLACES = "ledger-places";
    static final String HISTORIES = "job-histories";
    static final String STEPS = "step-histories";
    static final String EXPIRED = "expired-charges";
    static final String STAGED = "staged-events";
    static final String ACCRUING = "usage-accruing";
    static final String TICK = "usage-tick";
    static final String BACKLOG = "usage-backlog";
    private static final String STATE = "ledger-state";

    /** What Kafka's default limit of 1 MiB leaves for a value, with room for what others wrap around it. */
    static final int MOST_BYTES = 900_000;

    private final KeyValueStore<String, LedgerState> states;
    private final LedgerState state;

    LedgerStores(ProcessingContext context) {
        states = context.getStateStore(STATE);
        var stored = states.get(STATE);
        state = stored != null ? stored : new LedgerState(new HashMap<>(), null, 0L, false, null);
    }

    static Set<StoreBuilder<?>> all() {
        return Set.of(
                BeforeCommit.store(BEFORE_COMMIT),
                StoreSweep.places(PLACES),
                onDisk(HISTORIES, Serdes.ByteArray()),
                onDisk(STEPS, Serdes.ByteArray()),
                onDisk(EXPIRED, StateSerde.of(Charge.class)),
                onDisk(STAGED, StateSerde.of(StagedEvents.class)),
                onDisk(ACCRUING, StateSerde.of(Charge.class)),
                StateStores.inMemory(TICK, Serdes.Long()),
                StateStores.inMemory(BACKLOG, StateSerde.of(ChargeSlice.class)),
                StateStores.inMemory(STATE, StateSerde.of(LedgerState.class)));
    }

    /** Call {@link #saveState} after changing it. */
    LedgerState state() {
        return state;
    }

    void saveState() {
        states.put(STATE, state);
    }

    /** For keys that sort by a time. */
    static String sortable(long second) {
        return Strings.padStart(Long.toString(Math.max(0, second)), 10, '0');
    }

    /** Kafka's refusal of a record would stop the task, again after every restart. */
    static byte[] fitting(String what, byte[] bytes) {
        if (bytes.length > MOST_BYTES) {
            throw new IllegalArgumentException(
                    what + " would take " + bytes.length + " bytes, and the limit is " + MOST_BYTES);
        }
        return bytes;
    }

    private static <V> StoreBuilder<KeyValueStore<String, V>> onDisk(String name, Serde<V> serde) {
        return Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), Serdes.String(), serde);
    }
}
