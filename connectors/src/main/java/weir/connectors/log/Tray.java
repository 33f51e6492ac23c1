package weir.connectors.log;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import weir.schemas.Topic;

/**
 * The entries that a worker has in hand from a topic of one partition, which it may finish in any order. For one thread.
 *
 * <ul>
 *   <li>An entry is committed only once it and all before it are done, so a crash loses none.
 *   <li>An entry that is put off holds up nothing. If it keeps the commit back for long, it moves to the topic's end.
 * </ul>
 */
public final class Tray<V extends SpecificRecord> implements AutoCloseable {
    private static final Duration COMMIT_INTERVAL = Duration.ofSeconds(1);
    private static final Duration LONGEST_HOLD = Duration.ofMinutes(5);
    private static final int MOST_PUT_OFF = 20_000;

    private record Retry(int failures, Instant due) {}

    private final Log log;
    private final Topic<V> topic;
    private final Inbox<V> inbox;
    private final Backoff backoff;
    private final Clock clock;
    private final NavigableMap<Long, Instant> openSince = new TreeMap<>();
    private final NavigableMap<Long, Entry<V>> putOff = new TreeMap<>();
    private final Map<String, Retry> retries = new HashMap<>();
    private @Nullable Entry<V> newest;
    private long committed = -1;
    private Instant lastCommit = Instant.EPOCH;
    private boolean revoked;

    public Tray(Log log, Topic<V> topic, String group, Backoff backoff, Clock clock) {
        this.log = log;
        this.topic = topic;
        this.inbox = log.inbox(topic, group);
        this.backoff = backoff;
        this.clock = clock;
    }

    /** New entries. It takes none while very many are put off, which bounds memory. */
    public List<Entry<V>> take(int max, Duration wait) {
        if (putOff.size() >= MOST_PUT_OFF) {
            idle(wait);
            return List.of();
        }
        List<Entry<V>> polled = inbox.poll(max, wait);
        noticeRevocation();
        var fresh = new ArrayList<Entry<V>>();
        for (var entry : polled) {
            newest = entry;
            openSince.put(entry.offset(), clock.instant());
            if (retries.containsKey(entry.key())) {
                putOff.put(entry.offset(), entry);
            } else {
                fresh.add(entry);
            }
        }
        return fresh;
    }

    /** Entries that were put off and whose time has come. Each must again be done or put off. */
    public List<Entry<V>> takeDue(int max) {
        Instant now = clock.instant();
        var due = putOff.values().stream()
                .filter(entry -> !retries.getOrDefault(entry.key(), new Retry(0, now))
                        .due()
                        .isAfter(now))
                .limit(max)
                .toList();
        due.forEach(entry -> putOff.remove(entry.offset()));
        return due;
    }

    /** Call it after appending whatever the entry caused. */
    public void done(Entry<V> entry) {
        openSince.remove(entry.offset());
        retries.remove(entry.key());
    }

    /** Offers the entry again later, and later still each time. */
    public void putOff(Entry<V> entry) {
        if (openSince.containsKey(entry.offset())) {
            int failures = failures(entry) + 1;
            retries.put(entry.key(), new Retry(failures, clock.instant().plus(backoff.delay(failures))));
            putOff.put(entry.offset(), entry);
        }
    }

    public int failures(Entry<V> entry) {
        Retry retry = retries.get(entry.key());
        return retry == null ? 0 : retry.failures();
    }

    public int countPutOff() {
        return putOff.size();
    }

    /** Flushes the log and commits what is done, about once a second however often it is called. */
    public void commitNowAndThen() {
        if (Duration.between(lastCommit, clock.instant()).abs().compareTo(COMMIT_INTERVAL) >= 0) {
            commit();
        }
    }

    public void commit() {
        lastCommit = clock.instant();
        Entry<V> last = newest;
        if (last == null) {
            return;
        }
        moveStragglers(last);
        long through = openSince.isEmpty() ? last.offset() : openSince.firstKey() - 1;
        if (through > committed) {
            log.flush();
            inbox.commit(new Entry<>(last.partition(), through, last.timestamp(), "", null));
            committed = through;
        }
    }

    /** Waits without losing the place in the group. */
    public void idle(Duration duration) {
        inbox.idle(duration);
        noticeRevocation();
    }

    /** Whether the partition was taken away since the last call. If so, drop the entries in hand: they come again. */
    public boolean wasRevoked() {
        boolean was = revoked;
        revoked = false;
        return was;
    }

    /** Whether this instance serves the topic now. */
    public boolean isAssigned() {
        return !inbox.partitions().isEmpty();
    }

    @Override
    public void close() {
        inbox.close();
    }

    private void moveStragglers(Entry<V> last) {
        // With nothing done beyond them, moving would only make the topic grow.
        if (putOff.isEmpty() || last.offset() - putOff.firstKey() < openSince.size()) {
            return;
        }
        Instant cutOff = clock.instant().minus(LONGEST_HOLD);
        for (var entry : List.copyOf(putOff.values())) {
            if (openSince.getOrDefault(entry.offset(), cutOff).isBefore(cutOff)) {
                var unused = log.append(topic, entry.key(), entry.value());
                putOff.remove(entry.offset());
                openSince.remove(entry.offset());
            }
        }
    }

    private void noticeRevocation() {
        if (inbox.wasRevoked()) {
            revoked = true;
            openSince.clear();
            putOff.clear();
            retries.clear();
            newest = null;
            committed = -1;
        }
    }
}
