package weir.streams.topology.processor;

import static java.util.stream.Collectors.toMap;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.Map;
import weir.connectors.runtime.log.FactType;

/**
 * One folding of the log. Each replay is the next.
 *
 * @param number 0, or the stamp at which the replay was asked for
 * @param ends by topic and partition, where the ledger's output ended then; empty for the first, which replaces nothing
 */
public record Generation(long number, Map<String, Map<Integer, Long>> ends) {
    static final Generation FIRST = new Generation(0, Map.of());
    private static final String NUMBER = "generation";

    /** The last of release 0.1.0, where each was an application of its own. The ledger keeps that one's name for good. */
    static final FactType<Generation> APPLICATION = new FactType<>("ledger", Generation::decode, Generation::encode);

    /** The latest that was asked for. */
    static final FactType<Generation> ASKED = new FactType<>("replay-asked", Generation::decode, Generation::encode);

    /** The number of the latest whose replay is over. */
    public static final FactType<Long> FINISHED =
            new FactType<>("replay", stored -> decode(stored).number(), number -> Map.of(NUMBER, number.toString()));

    private static Generation decode(Map<String, String> stored) {
        var ends = new HashMap<String, Map<Integer, Long>>();
        Maps.filterKeys(stored, key -> !key.equals(NUMBER))
                .forEach((topic, text) -> ends.put(
                        topic,
                        Splitter.on(',').withKeyValueSeparator('=').split(text).entrySet().stream()
                                .collect(toMap(
                                        end -> Integer.valueOf(end.getKey()), end -> Long.valueOf(end.getValue())))));
        return new Generation(Long.parseLong(stored.getOrDefault(NUMBER, "0")), ends);
    }

    private Map<String, String> encode() {
        var stored = new HashMap<>(Map.of(NUMBER, Long.toString(number)));
        ends.forEach((topic, offsets) ->
                stored.put(topic, Joiner.on(',').withKeyValueSeparator('=').join(offsets)));
        return stored;
    }
}
