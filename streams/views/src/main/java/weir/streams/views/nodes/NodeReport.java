package weir.streams.views.nodes;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;

/**
 * What became of the nodes, and of the runs that ended on them, in one period.
 *
 * @param nodes those that stand out, then those that were longest out of service, then by name
 * @param events the latest first
 * @param failedRuns the latest few, and none unless nodes were named
 * @param notes sentences on what is missing
 */
public record NodeReport(List<Node> nodes, List<NodeEvent> events, List<Run> failedRuns, List<String> notes) {
    /**
     * @param stateNow as sinfo shows it; null without a current poll
     * @param outages null if nothing tells Weir of the cluster's nodes
     * @param nodeFailures those of the failed runs that Slurm itself put down to one of their nodes
     * @param failedUsers how many users the failed runs belong to
     * @param peerPercent how often the same users' runs failed on the other nodes of the partition; null if none ran there
     * @param standsOut it fails more runs than those nodes, by more than chance explains
     */
    public record Node(
            NodeName name,
            @Nullable String stateNow,
            @Nullable Outages outages,
            long runs,
            long failed,
            long nodeFailures,
            long failedUsers,
            @Nullable Double peerPercent,
            boolean standsOut) {
        public @Nullable Double failedPercent() {
            return runs == 0 ? null : Double.valueOf(100.0 * failed / runs);
        }

        public @Nullable Long outageCount() {
            return outages == null ? null : Long.valueOf(outages.count());
        }

        public @Nullable Long downSeconds() {
            return outages == null ? null : Long.valueOf(outages.downSeconds());
        }

        public @Nullable Long drainedSeconds() {
            return outages == null ? null : Long.valueOf(outages.drainedSeconds());
        }

        public boolean hadTrouble() {
            // Accounting hears of a drain only once the node's last job has ended.
            return standsOut
                    || nodeFailures > 0
                    || (outages != null && outages.count() > 0)
                    || "draining".equals(stateNow)
                    || "failing".equals(stateNow);
        }

        long lostSeconds() {
            return outages == null ? 0 : outages.downSeconds() + outages.drainedSeconds();
        }
    }

    public boolean hasSeveralClusters() {
        return nodes.stream().map(node -> node.name().cluster()).distinct().count() > 1;
    }
}
