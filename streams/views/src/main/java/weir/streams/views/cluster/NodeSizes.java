package weir.streams.views.cluster;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import weir.schemas.Runs;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;

/** How many CPUs the nodes of a run have, by the latest poll. Accounting does not say. Thread-safe. */
public final class NodeSizes {
    private record Sizes(long sampleTime, Map<String, Long> cpusByNode) {}

    private final ClusterView view;
    private final Map<String, Sizes> byCluster = new ConcurrentHashMap<>();

    public NodeSizes(ClusterView view) {
        this.view = view;
    }

    /** Empty unless the poll has seen every one of its nodes. */
    public OptionalLong cpus(Run run) {
        Sample sample = view.reading(run.getCluster(), Samples.NODES)
                .map(ClusterView.Reading::lastGood)
                .orElse(null);
        if (sample == null) {
            return OptionalLong.empty();
        }
        Map<String, Long> cpus = byCluster
                .compute(
                        run.getCluster(),
                        (cluster, known) ->
                                known != null && known.sampleTime() == sample.getSampleTime() ? known : sizes(sample))
                .cpusByNode();
        List<String> nodes = Runs.nodes(run);
        return nodes.isEmpty() || !cpus.keySet().containsAll(nodes)
                ? OptionalLong.empty()
                : OptionalLong.of(nodes.stream().mapToLong(cpus::get).sum());
    }

    private static Sizes sizes(Sample sample) {
        return new Sizes(
                sample.getSampleTime(),
                sample.getNodes().stream().collect(toMap(NodeStatus::getNode, NodeStatus::getCpus, Math::max)));
    }
}
