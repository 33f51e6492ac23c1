package weir.deploy.accounting;

import java.util.List;
import weir.connectors.accounting.AccountingException;
import weir.connectors.accounting.LiveAccounting;

/**
 * The source that the poll and a backfill walk through.
 *
 * @param name sql or sacct, whose marks differ
 */
record Walkable(String name, LiveAccounting accounting, Turns turns, List<String> configuredClusters) {
    List<String> clusters() throws AccountingException, InterruptedException {
        return configuredClusters.isEmpty() ? turns.peek(now -> accounting.clusters()) : configuredClusters;
    }
}
