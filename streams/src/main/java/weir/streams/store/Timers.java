package weir.streams.store;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.function.IntConsumer;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;

/**
 * One stored deadline per key, in epoch milliseconds. They fire by the wall clock: stream time moves only with the next
 * record, and on a quiet cluster that may come tomorrow.
 */
public final class Timers {
    private static final Duration RESOLUTION = Duration.ofMillis(100);

    /** Keeps one transaction short. */
    private static final int MOST_AT_ONCE = 2000;

    private record Timer(long due, String key) {}

    private final KeyValueStore<String, Long> store;
    private final TreeSet<Timer> byTime =
            new TreeSet<>(Comparator.comparingLong(Timer::due).thenComparing(Timer::key));

    /** {@code onDue} gets the key and the time. The timer is gone by then, and may be set again. {@code gauge} is kept told how many are set. */
    public Timers(ProcessingContext context, String storeName, ObjLongConsumer<String> onDue, IntConsumer gauge) {
        store = context.getStateStore(storeName);
        StateStores.forEach(store, "", (key, due) -> byTime.add(new Timer(due, key)));
        context.schedule(RESOLUTION, PunctuationType.WALL_CLOCK_TIME, now -> {
            fire(now, onDue);
            gauge.accept(byTime.size());
        });
    }

    public static StoreBuilder<KeyValueStore<String, Long>> store(String name) {
        return StateStores.inMemory(name, Serdes.Long());
    }

    public void set(String key, long due) {
        Long was = store.get(key);
        if (was == null || was != due) {
            if (was != null) {
                byTime.remove(new Timer(was, key));
            }
            store.put(key, due);
            byTime.add(new Timer(due, key));
        }
    }

    public void cancel(String key) {
        Long was = store.get(key);
        if (was != null) {
            store.delete(key);
            byTime.remove(new Timer(was, key));
        }
    }

    public List<String> keys(String prefix) {
        var keys = new ArrayList<String>();
        if (!byTime.isEmpty()) {
            StateStores.forEach(store, prefix, (key, due) -> keys.add(key));
        }
        return keys;
    }

    private void fire(long now, ObjLongConsumer<String> onDue) {
        for (int fired = 0;
                fired < MOST_AT_ONCE && !byTime.isEmpty() && byTime.first().due() <= now;
                fired++) {
            String key = byTime.first().key();
            cancel(key);
            onDue.accept(key, now);
        }
    }
}
