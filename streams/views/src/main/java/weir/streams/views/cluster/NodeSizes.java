package weir.streams.views.cluster;

import static java.util.stream.Collectors.toMap;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.Size;

/** How many CPUs and how much memory nodes have, by the latest poll. Accounting does not say. Thread-safe. */
public final class NodeSizes {
    private record Sizes(long sampleTime, Map<String, Long> cpusByNode, Map<String, Long> mostMibByPartition) {}

    private static final Sizes UNKNOWN = new Sizes(0, Map.of(), Map.of());

    private final ClusterView view;
    private final Map<String, Sizes> byCluster = new ConcurrentHashMap<>();

    public NodeSizes(ClusterView view) {
        this.view = view;
    }

    /** The CPUs of all the run's nodes together. Empty unless the poll has seen every one of them. */
    public OptionalLong cpus(Run run) {
        Map<String, Long> cpus = of(run.getCluster()).cpusByNode();
        List<String> nodes = cpus.isEmpty() ? List.of() : Runs.nodes(run);
        return nodes.isEmpty() || !cpus.keySet().containsAll(nodes)
                ? OptionalLong.empty()
                : OptionalLong.of(nodes.stream().mapToLong(cpus::get).sum());
    }

    /** The bytes of the partition's largest node. Empty if the poll has seen none, or the site configures no memory. */
    public OptionalLong largestMemory(String cluster, @Nullable String partition) {
        long mib = partition == null ? 0 : of(cluster).mostMibByPartition().getOrDefault(partition, 0L);
        // RealMemory is 1 unless slurm.conf gives it.
        return mib > 1 ? OptionalLong.of(mib * Size.MIB) : OptionalLong.empty();
    }

    private Sizes of(String cluster) {
        return view.reading(cluster, Samples.NODES)
                .map(ClusterView.Reading::lastGood)
                .map(sample -> byCluster.compute(
                        cluster,
                        (name, known) ->
                                known != null && known.sampleTime() == sample.getSampleTime() ? known : sizes(sample)))
                .orElse(UNKNOWN);
    }

    private static Sizes sizes(Sample sample) {
        var mostMib = new HashMap<String, Long>();
        for (NodeStatus node : sample.getNodes()) {
            Samples.partitions(node.getPartitions())
                    .forEach(name -> mostMib.merge(name, node.getMemoryMib(), Math::max));
        }
        return new Sizes(
                sample.getSampleTime(),
                sample.getNodes().stream().collect(toMap(NodeStatus::getNode, NodeStatus::getCpus, Math::max)),
                mostMib);
    }
}
