package weir.connectors.prometheus;

import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weir.connectors.prometheus.RunGpus.Found;
import weir.connectors.prometheus.Term.Quantity;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.slurm.Tres;

/** Works out a run's energy as mean power times its time. A figure that lacks a node or a GPU is left out. */
final class EnergyBuilder {
    private final RunInterval span;
    private final Map<String, Double> hostWatts = new HashMap<>();
    private final Map<String, Double> gpuWatts = new HashMap<>();
    private final Set<String> nodesWithGpus = new HashSet<>();
    private final RunGpus<DoubleSummaryStatistics> cardWatts = new RunGpus<>();
    private boolean holdsAShare;

    EnergyBuilder(RunInterval span) {
        this.span = span;
    }

    /** @param gpu only its node counts, unless the value is a card's */
    void add(Quantity quantity, Found gpu, double value) {
        if (quantity == Quantity.HOST_WATTS) {
            hostWatts.put(gpu.node(), value);
        } else if (quantity == Quantity.GPU_WATTS) {
            gpuWatts.put(gpu.node(), value);
        } else if (quantity == Quantity.CARD_WATTS) {
            cardWatts.at(gpu, DoubleSummaryStatistics::new).accept(value);
        } else if (quantity == Quantity.HELD) {
            nodesWithGpus.add(gpu.node());
            holdsAShare |= value < 1;
        }
    }

    void markEarlier(Found gpu) {
        cardWatts.markEarlier(gpu);
    }

    void addTo(StatsSummary result) {
        Run run = span.run();
        if (hostWatts.size() >= Math.max(1, requireNonNullElse(run.getNodes(), 1L))) {
            result.setHostEnergyJoules(joules(hostWatts.values()));
        }
        if (!gpuWatts.isEmpty() && gpuWatts.keySet().containsAll(nodesWithGpus)) {
            result.setGpuEnergyJoules(joules(gpuWatts.values()));
            return;
        }
        var gpus = cardWatts.choose(any -> true, any -> true, run.getGpus());
        if (gpus.isEmpty() || gpus.size() != requireNonNullElse(run.getGpus(), (long) gpus.size())) {
            return;
        }
        // Each MIG slice shows the power of its whole card.
        var cards = new HashMap<List<String>, Double>();
        gpus.forEach((gpu, watts) -> cards.merge(List.of(gpu.node(), gpu.id().number()), watts.getMax(), Math::max));
        result.setGpuEnergyJoules(joules(cards.values()));
        boolean sliced =
                gpus.keySet().stream().anyMatch(gpu -> !gpu.id().slice().isEmpty());
        result.setGpuEnergyShared(
                sliced || holdsAShare || Tres.parse(run.getAllocTres()).hasPartOfGpu());
    }

    private long joules(Collection<Double> watts) {
        return Math.round(
                span.seconds() * watts.stream().mapToDouble(Double::doubleValue).sum());
    }
}
