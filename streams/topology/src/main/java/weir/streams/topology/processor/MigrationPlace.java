package weir.streams.topology.processor;

import static java.util.stream.Collectors.toMap;

import java.util.Map;
import weir.connectors.runtime.log.FactType;

/**
 * How far the data of release 0.1.0 has been migrated.
 *
 * @param jobs by partition, the offset from which to go on reading that topic
 */
public record MigrationPlace(Map<Integer, Long> jobs, boolean done) {
    public static final MigrationPlace START = new MigrationPlace(Map.of(), false);
    public static final MigrationPlace END = new MigrationPlace(Map.of(), true);
    public static final FactType<MigrationPlace> FACT =
            new FactType<>("migration", MigrationPlace::decode, MigrationPlace::encode);

    private static final String DONE = "done";

    private static MigrationPlace decode(Map<String, String> stored) {
        if (stored.containsKey(DONE)) {
            return END;
        }
        return new MigrationPlace(
                stored.entrySet().stream()
                        .collect(toMap(
                                place -> Integer.valueOf(place.getKey()), place -> Long.valueOf(place.getValue()))),
                false);
    }

    private Map<String, String> encode() {
        return done
                ? Map.of(DONE, "true")
                : jobs.entrySet().stream()
                        .collect(toMap(
                                place -> place.getKey().toString(),
                                place -> place.getValue().toString()));
    }
}
