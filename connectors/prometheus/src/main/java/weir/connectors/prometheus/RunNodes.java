package weir.connectors.prometheus;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;

/** Finds the node of a run that a series is from. A job's label on any other node is stale, or another cluster's. */
final class RunNodes {
    /** dcgm-exporter has spelt its label both ways. CEEMS names the node apart where several share a host. */
    private static final List<String> HOST_LABELS = List.of("cgrouphostname", "Hostname", "hostname", "instance");

    private final Map<String, String> byShortName = new HashMap<>();

    RunNodes(Run run) {
        Runs.nodes(run).forEach(node -> byShortName.put(JobSummary.shortName(node), node));
    }

    static String instance(Map<String, String> labels) {
        return withoutPort(labels.getOrDefault("instance", ""));
    }

    /** Slurm's name for the node, or null if it is not the run's. While the run's nodes are unknown, any will do. */
    @Nullable
    String of(Map<String, String> labels) {
        for (String label : HOST_LABELS) {
            String host = withoutPort(labels.getOrDefault(label, ""));
            String node = byShortName.isEmpty() ? host : byShortName.get(JobSummary.shortName(host));
            if (node != null && !node.isEmpty()) {
                return node;
            }
        }
        return null;
    }

    private static String withoutPort(String address) {
        return address.split(":", 2)[0];
    }
}
