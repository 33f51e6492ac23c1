package weir.streams.topology.ledger;

import java.util.Map;
import weir.connectors.runtime.log.FactType;
import weir.schemas.avro.ClusterFact;

/**
 * What a ledger task says of its part in a replay. It goes to cluster-facts, in the transaction that did the work.
 *
 * @param copied it has every event before this offset
 * @param publishing it has all the copies that it needs
 * @param done it has published all its jobs
 */
public record TaskReport(int partition, long replay, long copied, boolean publishing, boolean done) {
    public static final FactType<TaskReport> FACT =
            new FactType<>("replay-task", TaskReport::decode, TaskReport::encode);

    String key() {
        return "/" + FACT.kind() + "-" + partition;
    }

    ClusterFact toFact() {
        return new ClusterFact("", FACT.kind(), encode());
    }

    private Map<String, String> encode() {
        return Map.of(
                "partition",
                "" + partition,
                "replay",
                "" + replay,
                "copied",
                "" + copied,
                "publishing",
                "" + publishing,
                "done",
                "" + done);
    }

    private static TaskReport decode(Map<String, String> stored) {
        return new TaskReport(
                Integer.parseInt(stored.getOrDefault("partition", "0")),
                Long.parseLong(stored.getOrDefault("replay", "0")),
                Long.parseLong(stored.getOrDefault("copied", "0")),
                Boolean.parseBoolean(stored.get("publishing")),
                Boolean.parseBoolean(stored.get("done")));
    }
}
