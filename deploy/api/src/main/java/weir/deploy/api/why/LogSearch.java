package weir.deploy.api.why;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topic;

/**
 * Finds one job's records at a cost that does not grow with the log. Topics are not indexed by job, so it reads a
 * stretch of each from every moment at which the job did something, and a stretch at the end.
 */
final class LogSearch {
    private static final int MOST_FOUND = 1000;

    private final TopicLog log;
    private final SortedSet<Instant> moments;
    private final long stretch;
    private boolean partial;

    /** @param stretch how many records to read from each moment on */
    LogSearch(TopicLog log, SortedSet<Instant> moments, long stretch) {
        this.log = log;
        this.moments = new TreeSet<>(moments);
        this.stretch = stretch;
    }

    /** For the searches that follow. */
    void alsoFrom(Instant moment) {
        moments.add(moment);
    }

    /** Only values under the wanted keys are decoded. */
    <V extends SpecificRecord> List<TopicRecord<V>> find(Topic<V> topic, Predicate<String> keys, Predicate<V> wanted) {
        Map<Integer, Long> ends = log.endOffsets(topic);
        var found = new ArrayDeque<TopicRecord<V>>();
        long share = Math.max(1, stretch / ends.size());
        var starts = new ArrayList<Map<Integer, Long>>();
        var tail = new HashMap<>(ends);
        tail.replaceAll((partition, end) -> Math.max(0, end - share));
        starts.add(tail);
        if (tail.values().stream().anyMatch(start -> start > 0)) {
            moments.forEach(moment -> starts.add(log.offsetsAt(topic, moment)));
        }
        var done = new HashMap<Integer, Long>();
        for (int rank = 0; rank < starts.size(); rank++) {
            read(topic, keys, wanted, next(nth(starts, rank, ends), done, ends, share), found);
        }
        return List.copyOf(found);
    }

    /** Whether some search passed over records or found more than it keeps. */
    boolean isPartial() {
        return partial;
    }

    private record Stretch(Map<Integer, Long> from, Map<Integer, Long> to) {}

    /** In each partition, the start of this rank from the oldest. */
    private static Map<Integer, Long> nth(List<Map<Integer, Long>> starts, int rank, Map<Integer, Long> ends) {
        var chosen = new HashMap<>(ends);
        chosen.replaceAll((partition, end) -> starts.stream()
                .mapToLong(each -> each.getOrDefault(partition, end))
                .sorted()
                .toArray()[rank]);
        return chosen;
    }

    private Stretch next(Map<Integer, Long> starts, Map<Integer, Long> done, Map<Integer, Long> ends, long share) {
        var from = new HashMap<Integer, Long>();
        ends.forEach((partition, end) -> {
            long start = Math.min(end, starts.getOrDefault(partition, end));
            partial |= start > done.getOrDefault(partition, end);
            long first = Math.max(start, done.getOrDefault(partition, 0L));
            from.put(partition, first);
            done.put(partition, Math.max(first, Math.min(end, start + share)));
        });
        return new Stretch(from, Map.copyOf(done));
    }

    private <V extends SpecificRecord> void read(
            Topic<V> topic,
            Predicate<String> keys,
            Predicate<V> wanted,
            Stretch range,
            ArrayDeque<TopicRecord<V>> found) {
        if (range.from().equals(range.to())) {
            return;
        }
        try (TopicReader<V> reader = log.reader(topic, range.from(), keys)) {
            reader.readUntil(range.to(), entry -> {
                V value = entry.value();
                if (value != null
                        && entry.offset() < range.to().getOrDefault(entry.partition(), 0L)
                        && wanted.test(value)) {
                    found.add(entry);
                    if (found.size() > MOST_FOUND) {
                        found.removeFirst();
                        partial = true;
                    }
                }
            });
        }
    }
}
