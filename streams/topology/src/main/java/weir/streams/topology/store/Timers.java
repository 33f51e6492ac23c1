package weir.streams.topology.store;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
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
 *
 * <p>If the clock turns out to have been set back, as it may be between two starts, every timer fires at once. Its owner
 * knows how long it meant to wait, and sets it again.
 */
public final class Timers {
    private static final long SHORTEST_SLEEP = 10;
    private static final long LONGEST_SLEEP = 60_000;

    /** Keeps one transaction short. */
    private static final int MOST_AT_ONCE = 2000;

    /** The store's key for the time at which a timer was last set, to within {@link #LEAST_STEP}. No timer has it. */
    private static final String LAST_SET = "";

    private static final long LEAST_STEP = 2000;

    private record Timer(long due, String key) {}

    private final ProcessingContext context;
    private final ObjLongConsumer<String> onDue;
    private final IntConsumer gauge;
    private final KeyValueStore<String, Long> store;
    private final TreeSet<Timer> byTime =
            new TreeSet<>(Comparator.comparingLong(Timer::due).thenComparing(Timer::key));

    private final Queue<String> early = new ArrayDeque<>();
    private long lastSet;

    // Every punctuation costs a transaction, so there is one only when something is due.
    private Cancellable alarm;
    private long alarmTime;
    private long sleptAt;

    /**
     * @param onDue gets the key and the time. The timer is gone by then, and may be set again.
     * @param gauge is told how many are set, after each change and at least once a minute
     */
    public Timers(ProcessingContext context, String storeName, ObjLongConsumer<String> onDue, IntConsumer gauge) {
        this.context = context;
        this.onDue = onDue;
        this.gauge = gauge;
        store = context.getStateStore(storeName);
        StateStores.forEach(store, "", (key, time) -> {
            if (key.equals(LAST_SET)) {
                lastSet = time;
            } else {
                byTime.add(new Timer(time, key));
            }
        });
        alarm = context.schedule(Duration.ofMillis(SHORTEST_SLEEP), PunctuationType.WALL_CLOCK_TIME, this::fire);
    }

    public static StoreBuilder<KeyValueStore<String, Long>> store(String name) {
        return StateStores.inMemory(name, Serdes.Long());
    }

    public void set(String key, long due) {
        long now = context.currentSystemTimeMs();
        noticeStepBack(now);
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
        if (now - lastSet >= LEAST_STEP && early.isEmpty()) {
            lastSet = now;
            store.put(LAST_SET, now);
        }
        if (due < alarmTime) {
            wakeAt(due, now);
        }
    }

    public void cancel(String key) {
        Long was = store.get(key);
        if (was != null) {
            store.delete(key);
            byTime.remove(new Timer(was, key));
            if (byTime.isEmpty()) {
                store.delete(LAST_SET);
                lastSet = 0;
                early.clear();
            }
            gauge.accept(byTime.size());
        }
    }

    public List<String> keys(String prefix) {
        var keys = new ArrayList<String>();
        if (!byTime.isEmpty()) {
            StateStores.forEach(store, prefix, (key, due) -> keys.add(key));
            keys.remove(LAST_SET);
        }
        return keys;
    }

    private void fire(long now) {
        noticeStepBack(now);
        for (int fired = 0; fired < MOST_AT_ONCE && nextDue(now) <= now; fired++) {
            boolean isEarly = !early.isEmpty();
            String key = isEarly
                    ? early.remove()
                    : requireNonNull(byTime.pollFirst()).key();
            // A task that Streams has revived keeps its former processor's timers, which share the store.
            Long due = store.get(key);
            if (due != null && (isEarly || due <= now)) {
                cancel(key);
                onDue.accept(key, now);
            } else if (due != null) {
                byTime.add(new Timer(due, key));
            }
        }

        gauge.accept(byTime.size());
        wakeAt(Math.min(now + LONGEST_SLEEP, nextDue(now)), now);
    }

    private long nextDue(long now) {
        if (!early.isEmpty()) {
            return now;
        }
        return byTime.isEmpty() ? Long.MAX_VALUE : byTime.first().due();
    }

    private void noticeStepBack(long now) {
        if (Math.max(lastSet, sleptAt) - now >= LEAST_STEP) {
            lastSet = 0;
            early.clear();
            byTime.forEach(timer -> early.add(timer.key()));
            wakeAt(now, now);
        }
    }

    private void wakeAt(long time, long now) {
        alarm.cancel();
        alarmTime = time;
        sleptAt = now;
        alarm = context.schedule(
                Duration.ofMillis(Math.max(SHORTEST_SLEEP, time - now)), PunctuationType.WALL_CLOCK_TIME, this::fire);
    }
}
