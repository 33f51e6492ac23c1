package weir.connectors.slurm.accounting.worker;

import java.util.Map;
import weir.connectors.runtime.log.FactType;
import weir.connectors.runtime.log.TopicLog;

/** The checkpoints of one kind, by cluster. They are kept in Kafka, so that any instance can go on from them. */
final class Checkpoints {
    private final TopicLog log;
    private final FactType<Checkpoint> type;
    private final Map<String, Checkpoint> latest;

    Checkpoints(TopicLog log, FactType<Checkpoint> type) {
        this.log = log;
        this.type = type;
        this.latest = type.read(log);
    }

    Checkpoint get(String cluster) {
        return latest.getOrDefault(cluster, Checkpoint.START);
    }

    /** The rows before the checkpoint must have been flushed. */
    void put(String cluster, Checkpoint checkpoint) {
        if (!checkpoint.equals(get(cluster))) {
            type.append(log, cluster, checkpoint);
            log.flush();
            latest.put(cluster, checkpoint);
        }
    }
}
