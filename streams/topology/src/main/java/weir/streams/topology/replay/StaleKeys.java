package weir.streams.topology.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topic;

/** A replay publishes every key that the fold yields. The keys that it leaves out were an earlier fold's mistakes. */
final class StaleKeys {
    /** There may be tens of millions of steps, so the keys are not held. A miss keeps a leftover and loses nothing. */
    private static final double MISSES = 1e-6;

    private StaleKeys() {}

    /**
     * The keys that have no record since the replay began.
     *
     * @param began where the topic ended before the replay, which must have published everything by now
     * @param isRebuilt whether the events behind a record are still there, so that its absence means something
     */
    static <V extends SpecificRecord> Set<String> find(
            KafkaLog log, Topic<V> topic, Map<Integer, Long> began, Predicate<TopicRecord<V>> isRebuilt) {
        Map<Integer, Long> ends = log.writtenOffsets(topic);
        long records = ends.entrySet().stream()
                .mapToLong(end -> end.getValue() - began.getOrDefault(end.getKey(), 0L))
                .sum();
        BloomFilter<String> published = BloomFilter.create(Funnels.stringFunnel(UTF_8), records + 1000, MISSES);
        var leftovers = new HashSet<String>();
        try (TopicReader<V> since = log.reader(topic, began)) {
            since.readUntil(ends, entry -> published.put(entry.key()));
            try (TopicReader<V> before = log.reader(topic, Map.of(), key -> !published.mightContain(key))) {
                before.readUntil(began, entry -> {
                    if (entry.value() != null && isRebuilt.test(entry)) {
                        leftovers.add(entry.key());
                    } else {
                        leftovers.remove(entry.key());
                    }
                });
            }
            // The ledger has gone on meanwhile.
            since.readUntil(log.writtenOffsets(topic), entry -> leftovers.remove(entry.key()));
        }
        return leftovers;
    }
}
