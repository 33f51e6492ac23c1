package weir.connectors.runtime.log;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import weir.schemas.avro.ClusterFact;

/**
 * One kind of record in the topic cluster-facts, which stores each as a map of texts under {@code CLUSTER/KIND}. A fact
 * about the deployment itself has an empty cluster.
 */
public record FactType<T>(
        String kind, Function<Map<String, String>, T> decode, Function<T, Map<String, String>> encode) {
    /** The latest of each cluster, as the topic stands now. */
    public Map<String, T> read(TopicLog log) {
        var topic = log.topics().clusterFacts();
        var latest = new HashMap<String, T>();
        try (var reader = log.reader(topic, Map.of(), key -> key.endsWith("/" + kind))) {
            reader.readUntil(log.endOffsets(topic), entry -> {
                ClusterFact fact = entry.value();
                if (fact != null) {
                    latest.put(fact.getCluster(), decode.apply(fact.getNames()));
                }
            });
        }
        return latest;
    }

    /** Empty for a record of another kind. */
    public Optional<T> of(TopicRecord<ClusterFact> entry) {
        return Optional.ofNullable(entry.value())
                .filter(fact -> fact.getKind().equals(kind))
                .map(fact -> decode.apply(fact.getNames()));
    }

    public void append(TopicLog log, String cluster, T fact) {
        log.append(
                log.topics().clusterFacts(), cluster + "/" + kind, new ClusterFact(cluster, kind, encode.apply(fact)));
    }
}
