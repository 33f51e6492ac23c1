package weir.connectors.runtime.worker;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;

/**
 * The entries of a topic of one partition that failed for a reason of their own. They hold up no other, and one that
 * keeps the commit back for long moves to the topic's end.
 */
public final class RetryQueue<V> {
    private static final Duration LONGEST_HOLD = Duration.ofMinutes(5);
    private static final int MOST_HELD = 20_000;

    private record Failures(int count, Instant due, Instant heldSince) {}

    private final GroupConsumer<V> consumer;
    private final Consumer<TopicRecord<V>> appendAgain;
    private final Backoff backoff;
    private final InstantSource clock;
    private final NavigableMap<Long, TopicRecord<V>> held = new TreeMap<>();
    private final Map<String, Failures> byKey = new HashMap<>();
    private long newest;

    public RetryQueue(
            GroupConsumer<V> consumer, Consumer<TopicRecord<V>> appendAgain, Backoff backoff, InstantSource clock) {
        this.consumer = consumer;
        this.appendAgain = appendAgain;
        this.backoff = backoff;
        this.clock = clock;
    }

    /** Returns the new entries that can be tried now, and holds those whose key is waiting for a retry. */
    public List<TopicRecord<V>> admit(List<TopicRecord<V>> entries) {
        var fresh = new ArrayList<TopicRecord<V>>();
        for (TopicRecord<V> entry : entries) {
            newest = entry.offset();
            if (byKey.computeIfPresent(entry.key(), (key, it) -> new Failures(it.count, it.due, clock.instant()))
                    == null) {
                fresh.add(entry);
            } else {
                held.put(entry.offset(), entry);
            }
        }
        return fresh;
    }

    /** Entries whose time has come. Each must again be done or postponed. */
    public List<TopicRecord<V>> takeDue(int max) {
        Instant now = clock.instant();
        appendOldAgain(now.minus(LONGEST_HOLD));
        List<TopicRecord<V>> due = held.values().stream()
                .filter(entry -> !failuresOf(entry, now).due.isAfter(now))
                .limit(max)
                .toList();
        due.forEach(entry -> held.remove(entry.offset()));
        return due;
    }

    /** Call it after appending whatever the entry caused. */
    public void done(TopicRecord<V> entry) {
        consumer.done(entry.position());
        byKey.remove(entry.key());
    }

    /** Offers the entry again later, and later still each time. */
    public void postpone(TopicRecord<V> entry) {
        Instant now = clock.instant();
        Failures before = failuresOf(entry, now);
        byKey.put(
                entry.key(),
                new Failures(before.count + 1, now.plus(backoff.delay(before.count + 1)), before.heldSince));
        held.put(entry.offset(), entry);
    }

    public int failures(TopicRecord<V> entry) {
        return failuresOf(entry, Instant.EPOCH).count;
    }

    public int size() {
        return held.size();
    }

    /** While it is, take no new entries. */
    public boolean isFull() {
        return held.size() >= MOST_HELD;
    }

    private Failures failuresOf(TopicRecord<V> entry, Instant now) {
        return byKey.getOrDefault(entry.key(), new Failures(0, now, now));
    }

    private void appendOldAgain(Instant cutOff) {
        // If no later entry is done, moving these would not advance the commit, and only make the topic grow.
        if (held.isEmpty() || newest - held.firstKey() < consumer.countOpen()) {
            return;
        }
        for (TopicRecord<V> entry : List.copyOf(held.values())) {
            if (failuresOf(entry, cutOff).heldSince.isBefore(cutOff)) {
                appendAgain.accept(entry);
                held.remove(entry.offset());
                consumer.done(entry.position());
            }
        }
    }
}
