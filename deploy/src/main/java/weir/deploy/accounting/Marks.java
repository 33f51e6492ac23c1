package weir.deploy.accounting;

import java.util.HashMap;
import java.util.Map;
import weir.connectors.log.Log;
import weir.schemas.avro.ClusterFact;

/** How far the poll or a backfill has come, by cluster. It is kept in Kafka, so that any instance can go on from it. */
final class Marks {
    private final Log log;
    private final String kind;
    private final Map<String, Map<String, String>> marks = new HashMap<>();

    Marks(Log log, String kind) {
        this.log = log;
        this.kind = kind;
        var topic = log.topics().clusterFacts();
        try (var reader = log.reader(topic, Map.of(), key -> key.endsWith("/" + kind))) {
            reader.readUntil(log.endOffsets(topic), entry -> {
                var fact = entry.value();
                if (fact != null) {
                    marks.put(fact.getCluster(), fact.getNames());
                }
            });
        }
    }

    Map<String, String> get(String cluster) {
        return marks.getOrDefault(cluster, Map.of());
    }

    /** The rows before the mark must have been flushed. */
    void put(String cluster, Map<String, String> mark) {
        if (!mark.equals(get(cluster))) {
            log.append(log.topics().clusterFacts(), cluster + "/" + kind, new ClusterFact(cluster, kind, mark));
            log.flush();
            marks.put(cluster, mark);
        }
    }
}
