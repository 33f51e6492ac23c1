package weir.connectors.prometheus;

import com.google.common.primitives.Doubles;
import java.math.BigDecimal;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;

/** Puts the series of one run together as jobstats does, in whatever order they come. */
final class SummaryBuilder {
    private static final Pattern INTEGER = Pattern.compile("-?\\d+");

    /** @param slice tells apart the MIG slices of one card, which share its minor number */
    private record Gpu(String minor, String slice) {}

    private final RunInterval span;
    private final Map<String, Map<Measure, BigDecimal>> nodes = new TreeMap<>();
    private final Map<String, Map<Gpu, Map<Measure, BigDecimal>>> gpus = new HashMap<>();

    SummaryBuilder(RunInterval span) {
        this.span = span;
    }

    void add(Measure measure, Series series) {
        BigDecimal value = number(series.value());
        if (value == null) {
            return;
        }
        String node = series.label("instance").split(":", 2)[0];
        Map<Measure, BigDecimal> values = nodes.computeIfAbsent(node, name -> new EnumMap<>(Measure.class));
        if (measure.perGpu()) {
            values = gpus.computeIfAbsent(node, name -> new HashMap<>())
                    .computeIfAbsent(gpu(series), gpu -> new EnumMap<>(Measure.class));
        }
        // Used memory comes from two terms, and a label that changed during the run makes two series.
        values.merge(measure, value, BigDecimal::max);
    }

    String build() {
        var built = new TreeMap<String, NodeSummary>();
        nodes.forEach((name, values) ->
                built.put(name, new NodeSummary(values, named(gpus.getOrDefault(name, Map.of())))));
        var summary =
                new JobSummary(span.seconds(), null, built).onNodes(span.run().getNodeList());
        built.keySet().retainAll(summary.nodes().keySet());

        // A subquery looks back five minutes, and so can see the nodes of the job's previous attempt.
        Long allocated = span.run().getNodes();
        if (allocated != null && built.size() > allocated) {
            built.values().removeIf(SummaryBuilder::seenOnlyBySubqueries);
        }
        Long gpuCount = span.run().getGpus();
        long found =
                built.values().stream().mapToLong(node -> node.gpus().size()).sum();
        return new JobSummary(span.seconds(), gpuCount == null ? found : gpuCount, built).encode();
    }

    private static boolean seenOnlyBySubqueries(NodeSummary node) {
        return node.values().keySet().stream().allMatch(measure -> measure == Measure.USED_MEMORY);
    }

    private static Gpu gpu(Series series) {
        String minor = series.label("minor_number");
        String slice = series.label("GPU_I_ID");
        return new Gpu(minor.isEmpty() ? "0" : minor, slice.isEmpty() ? series.label("uuid") : slice);
    }

    /** A GPU goes by its minor number, as in jobstats. Several slices of card 1 become 1.0, 1.1 and so on. */
    private static Map<String, Map<Measure, BigDecimal>> named(Map<Gpu, Map<Measure, BigDecimal>> gpus) {
        var named = new TreeMap<String, Map<Measure, BigDecimal>>();
        gpus.forEach((gpu, values) -> {
            var slices = gpus.keySet().stream()
                    .filter(other -> other.minor().equals(gpu.minor()))
                    .map(Gpu::slice)
                    .sorted()
                    .toList();
            named.put(slices.size() == 1 ? gpu.minor() : gpu.minor() + "." + slices.indexOf(gpu.slice()), values);
        });
        return named;
    }

    /** Whole numbers stay whole and the rest get one place. NaN and infinities count as no sample. */
    private static @Nullable BigDecimal number(String text) {
        if (INTEGER.matcher(text).matches()) {
            return new BigDecimal(text);
        }
        Double value = Doubles.tryParse(text);
        return value == null || !Double.isFinite(value) ? null : JobSummary.round(value, 1);
    }
}
