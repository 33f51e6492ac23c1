package weir.streams.topology.store;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.function.IntConsumer;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;

/**
 * One stored deadline per key, in epoch milliseconds. They fire by the wall clock: stream time moves only with the next
 * record, and on a quiet cluster that may come tomorrow.
 */
public final class Timers {
    private static final long SHORTEST_SLEEP = 10;
    private static final long LONGEST_SLEEP = 60_000;

    /** Keeps one transaction short. */
    private static final int MOST_AT_ONCE = 2000;

    private record Timer(long due, String key) {}

    private final ProcessingContext context;
    private final ObjLongConsumer<String> onDue;
    private final IntConsumer gauge;
    private final KeyValueStore<String, Long> store;
    private final TreeSet<Timer> byTime =
            new TreeSet<>(Comparator.comparingLong(Timer::due).thenComparing(Timer::key));

    // Every punctuation costs a transaction, so there is one only when something is due.
    private Cancellable alarm;
    private long alarmTime;

    /**
     * @param onDue gets the key and the time. The timer is gone by then, and may be set again.
     * @param gauge is told how many are set, after each change and at least once a minute
     */
    public Timers(ProcessingContext context, String storeName, ObjLongConsumer<String> onDue, IntConsumer gauge) {
        this.context = context;
        this.onDue = onDue;
        this.gauge = gauge;
        store = context.getStateStore(storeName);
        StateStores.forEach(store, "", (key, due) -> byTime.add(new Timer(due, key)));
        alarm = context.schedule(Duration.ofMillis(SHORTEST_SLEEP), PunctuationType.WALL_CLOCK_TIME, this::fire);
    }

    public static StoreBuilder<KeyValueStore<String, Long>> store(String name) {
        return StateStores.inMemory(name, Serdes.Long());
    }

    public void set(String key, long due) {
        Long was = store.get(key);
        if (was != null && was == due) {
            return;
        }
        if (was != null) {
            byTime.remove(new Timer(was, key));
        }
        store.put(key, due);
        byTime.add(new Timer(due, key));
        gauge.accept(byTime.size());
        if (due < alarmTime) {
            wakeAt(due, context.currentSystemTimeMs());
        }
    }

    public void cancel(String key) {
        Long was = store.get(key);
        if (was != null) {
            store.delete(key);
            byTime.remove(new Timer(was, key));
            gauge.accept(byTime.size());
        }
    }

    public List<String> keys(String prefix) {
        var keys = new ArrayList<String>();
        if (!byTime.isEmpty()) {
            StateStores.forEach(store, prefix, (key, due) -> keys.add(key));
        }
        return keys;
    }

    private void fire(long now) {
        for (int fired = 0;
                fired < MOST_AT_ONCE && !byTime.isEmpty() && byTime.first().due() <= now;
                fired++) {
            String key = byTime.first().key();
            cancel(key);
            onDue.accept(key, now);
        }
        gauge.accept(byTime.size());
        wakeAt(
                Math.min(
                        now + LONGEST_SLEEP,
                        byTime.isEmpty() ? Long.MAX_VALUE : byTime.first().due()),
                now);
    }

    private void wakeAt(long time, long now) {
        alarm.cancel();
        alarmTime = time;
        alarm = context.schedule(
                Duration.ofMillis(Math.max(SHORTEST_SLEEP, time - now)), PunctuationType.WALL_CLOCK_TIME, this::fire);
    }
}
