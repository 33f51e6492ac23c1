package weir.deploy.agent;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.dbd.Names;
import weir.connectors.log.Log;
import weir.schemas.avro.ClusterFact;

/** The names in the topic cluster-facts. slurmctld does not fetch them again on a reconnect, so they must be kept. */
public final class ClusterNames implements Names {
    /** Keeps a fact within Kafka's default limit on a record. Further names are used, and not stored. */
    private static final int MOST_STORED = 20_000;

    private final Log log;
    private final Map<String, Map<String, String>> facts = new HashMap<>();

    /** Reads the topic as it stands now. */
    public ClusterNames(Log log) {
        this.log = log;
        var topic = log.topics().clusterFacts();
        try (var reader = log.reader(topic, Map.of())) {
            reader.readUntil(log.endOffsets(topic), entry -> {
                var fact = entry.value();
                if (fact != null) {
                    facts.put(key(fact.getCluster(), fact.getKind()), new HashMap<>(fact.getNames()));
                }
            });
        }
    }

    @Override
    public @Nullable String of(String cluster, Kind kind, String id) {
        return facts.getOrDefault(key(cluster, kind.label()), Map.of()).get(id);
    }

    /** Adds to what is known, because a client may have asked slurmdbd for only some of them. */
    void learn(String cluster, Listing listing) {
        String kind = listing.kind().label();
        var names = facts.computeIfAbsent(key(cluster, kind), absent -> new HashMap<>());
        if (names.entrySet().containsAll(listing.namesById().entrySet())) {
            return;
        }
        names.putAll(listing.namesById());
        if (names.size() <= MOST_STORED) {
            log.append(
                    log.topics().clusterFacts(), key(cluster, kind), new ClusterFact(cluster, kind, Map.copyOf(names)));
        }
    }

    private static String key(String cluster, String kind) {
        return cluster + "/" + kind;
    }
}
