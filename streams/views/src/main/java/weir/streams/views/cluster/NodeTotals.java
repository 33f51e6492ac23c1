package weir.streams.views.cluster;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.NodeLoad;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;

/**
 * Some nodes of a sample, with their sums.
 *
 * @param loads of the whole sample, by node name
 */
public record NodeTotals(List<NodeStatus> nodes, Map<String, List<NodeLoad>> loads, boolean loadsKnown) {
    public static final List<String> ACTIVITIES = List.of("busy", "idle", "offline");

    public static NodeTotals of(Sample sample) {
        var loads = new HashMap<String, List<NodeLoad>>();
        for (var load : sample.getLoads()) {
            loads.computeIfAbsent(load.getNode(), node -> new ArrayList<>()).add(load);
        }
        return new NodeTotals(sample.getNodes(), loads, sample.getLoadsKnown());
    }

    /** Without the nodes that are in no partition, which sinfo does not count. */
    public NodeTotals inAnyPartition() {
        return new NodeTotals(
                nodes.stream().filter(node -> !node.getPartitions().isEmpty()).toList(), loads, loadsKnown);
    }

    public SortedMap<String, NodeTotals> byPartition() {
        var totals = new TreeMap<String, NodeTotals>();
        for (var node : nodes) {
            for (String name : Samples.partitions(node.getPartitions())) {
                totals.computeIfAbsent(name, absent -> new NodeTotals(new ArrayList<>(), loads, loadsKnown))
                        .nodes
                        .add(node);
            }
        }
        return totals;
    }

    public SortedMap<String, Long> countByState() {
        var counts = new TreeMap<String, Long>();
        nodes.forEach(node -> counts.merge(node.getState(), 1L, Long::sum));
        return counts;
    }

    public long count(String activity) {
        return sum(node -> node.getActivity().equals(activity) ? 1 : 0);
    }

    public long sum(ToLongFunction<NodeStatus> figure) {
        return nodes.stream().mapToLong(figure).sum();
    }

    public NodeTotals only(NodeStatus node) {
        return new NodeTotals(List.of(node), loads, loadsKnown);
    }

    /** Null where jobs run and hold none, as at a site that does not allocate memory. */
    public @Nullable Long allocatedMemoryMib() {
        long allocated = sum(NodeStatus::getAllocatedMemoryMib);
        return allocated == 0 && sum(NodeStatus::getAllocatedCpus) > 0 ? null : Long.valueOf(allocated);
    }

    /** What the nodes say, or else what their jobs hold. Null if neither is known. */
    public @Nullable Double allocatedGpus() {
        double total = 0;
        for (var node : nodes) {
            Double own = node.getAllocatedGpus();
            if (own == null && node.getGpus() > 0 && (!loadsKnown || node.getGpusUntracked())) {
                return null;
            }
            total += own != null ? own : only(node).load(NodeLoad::getGpus);
        }
        return total;
    }

    public List<NodeLoad> loadsOn(NodeStatus node) {
        return loads.getOrDefault(node.getNode(), List.of());
    }

    /** Over the jobs on these nodes, whatever their partition. */
    public double load(ToDoubleFunction<NodeLoad> figure) {
        return nodes.stream()
                .flatMap(node -> loadsOn(node).stream())
                .mapToDouble(figure)
                .sum();
    }
}
