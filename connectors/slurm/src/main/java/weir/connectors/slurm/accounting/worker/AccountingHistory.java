package weir.connectors.slurm.accounting.worker;

import java.util.List;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.schemas.avro.ClusterFact;

/**
 * The source that the poll and a backfill walk through.
 *
 * @param name sql or sacct, whose checkpoints differ
 */
public record AccountingHistory(
        String name,
        LiveAccounting accounting,
        AccountingGate gate,
        List<String> configuredClusters,
        Coverage coverage) {
    public List<String> clusters() throws AccountingException, InterruptedException {
        return configuredClusters.isEmpty() ? gate.peek(now -> accounting.clusters()) : configuredClusters;
    }

    /** Whether the record shows that a poll of this source has succeeded. */
    public boolean isMarkOfPoll(TopicRecord<ClusterFact> entry) {
        return Checkpoint.ofPolls(name).of(entry).isPresent();
    }
}
