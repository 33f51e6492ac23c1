package weir.connectors.slurm.spool;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.runtime.log.FactType;
import weir.connectors.runtime.log.TopicLog;

/** The names in the topic cluster-facts. slurmctld does not fetch them again on a reconnect, so they must be kept. */
public final class ClusterNames implements DbdNames {
    /** Keeps a fact within Kafka's default limit on a record. Further names are used, and not stored. */
    private static final int MOST_STORED = 20_000;

    private final TopicLog log;
    private final Map<Kind, Map<String, Map<String, String>>> facts = new EnumMap<>(Kind.class);

    /** Reads the topic as it stands now. */
    public ClusterNames(TopicLog log) {
        this.log = log;
        for (Kind kind : Kind.values()) {
            facts.put(kind, type(kind).read(log));
        }
    }

    @Override
    public @Nullable String of(String cluster, Kind kind, String id) {
        return requireNonNull(facts.get(kind)).getOrDefault(cluster, Map.of()).get(id);
    }

    /** Adds to what is known, because a client may have asked slurmdbd for only some of them. */
    void learn(String cluster, Listing listing) {
        var names = requireNonNull(facts.get(listing.kind())).computeIfAbsent(cluster, absent -> new HashMap<>());
        if (names.entrySet().containsAll(listing.namesById().entrySet())) {
            return;
        }
        names.putAll(listing.namesById());
        if (names.size() <= MOST_STORED) {
            type(listing.kind()).append(log, cluster, names);
        }
    }

    private static FactType<Map<String, String>> type(Kind kind) {
        return new FactType<>(kind.label(), HashMap::new, Map::copyOf);
    }
}
