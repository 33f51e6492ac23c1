package weir.connectors.slurm.accounting;

import java.util.List;
import java.util.Map;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.accounts.AccountTree;

/** What accounting holds apart from jobs. One thread uses it at a time. */
public interface ClusterRecords {
    /** The clusters whose nodes to follow, unless the site names them. */
    List<String> clusters() throws AccountingException, InterruptedException;

    /** By cluster. An account that was removed stays where it last stood, since its usage does too. */
    Map<String, AccountTree> accountTrees() throws AccountingException, InterruptedException;

    /** The events that have not ended, or ended at or after this time. */
    List<NodeEvent> nodeEvents(String cluster, long since) throws AccountingException, InterruptedException;
}
