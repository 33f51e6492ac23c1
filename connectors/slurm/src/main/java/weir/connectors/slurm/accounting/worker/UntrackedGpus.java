package weir.connectors.slurm.accounting.worker;

import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.HostList;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.Samples;

/**
 * Accounting whose rows say if they ran on nodes with GPUs that Slurm does not track. A row alone cannot tell such a
 * job from one that had no GPU; only the scheduler poll sees the nodes.
 */
public final class UntrackedGpus implements LiveAccounting {
    private record Nodes(long sampleTime, Set<String> names) {}

    private final LiveAccounting source;
    private final ClusterView view;
    private final Map<String, Nodes> byCluster = new HashMap<>();

    public UntrackedGpus(LiveAccounting source, ClusterView view) {
        this.source = source;
        this.view = view;
    }

    @Override
    public void lookUp(String cluster, List<Lookup> lookups, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        source.lookUp(cluster, lookups, marking(sink));
    }

    @Override
    public Progress poll(String cluster, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        return source.poll(cluster, mark, marking(sink));
    }

    @Override
    public Progress history(String cluster, long since, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        return source.history(cluster, since, mark, marking(sink));
    }

    @Override
    public long quietSince(String cluster, long time) throws AccountingException, InterruptedException {
        return source.quietSince(cluster, time);
    }

    @Override
    public List<String> clusters() throws AccountingException, InterruptedException {
        return source.clusters();
    }

    @Override
    public boolean holdsUnfinished(String cluster, long jobId) {
        return source.holdsUnfinished(cluster, jobId);
    }

    @Override
    public long calls() {
        return source.calls();
    }

    @Override
    public void close() {
        source.close();
    }

    private Consumer<JobWithSteps> marking(Consumer<JobWithSteps> sink) {
        return job -> {
            Set<String> untracked = untrackedNodes(job.cluster());
            if (!untracked.isEmpty()
                    && HostList.expandOrEmpty(job.row().getNodeList()).stream().anyMatch(untracked::contains)) {
                job.row().setGpusUntracked(true);
            }
            sink.accept(job);
        };
    }

    private Set<String> untrackedNodes(String cluster) {
        Sample sample = view.reading(cluster, Samples.NODES)
                .map(ClusterView.Reading::lastGood)
                .orElse(null);
        if (sample == null) {
            return Set.of();
        }
        Nodes known = byCluster.get(cluster);
        if (known == null || known.sampleTime() != sample.getSampleTime()) {
            known = new Nodes(
                    sample.getSampleTime(),
                    sample.getNodes().stream()
                            .filter(NodeStatus::getGpusUntracked)
                            .map(NodeStatus::getNode)
                            .collect(toSet()));
            byCluster.put(cluster, known);
        }
        return known.names();
    }
}
