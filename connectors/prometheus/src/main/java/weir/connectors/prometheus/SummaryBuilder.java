package weir.connectors.prometheus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Doubles;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.prometheus.RunGpus.Found;
import weir.connectors.prometheus.Term.Quantity;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;

/** Puts the series of one run together as jobstats does, with what its exporters lack taken from the others. */
final class SummaryBuilder {
    private static final Pattern INTEGER = Pattern.compile("-?\\d+");
    private static final Comparator<Source> BY_EXPORTER =
            Comparator.comparing(Source::exporter).thenComparing(source -> source.quantity() != Quantity.HELD);

    private record Source(ExporterKind exporter, Quantity quantity, Map<String, String> labels) {}

    private record Slice(String card, String id) {
        static Slice of(Map<String, String> labels) {
            return new Slice(GpuId.card(labels), GpuId.slice(labels));
        }
    }

    private final RunInterval span;
    /** A value for each part of the run that was asked about. */
    private final Map<Source, List<String>> answers = new HashMap<>();

    private final Map<String, Map<ExporterKind, Map<Measure, BigDecimal>>> nodes = new TreeMap<>();
    private final RunGpus<Map<Measure, BigDecimal>> gpus = new RunGpus<>();
    private final Map<Slice, String> heldOn = new HashMap<>();
    private final Set<Slice> heldEarlier = new HashSet<>();
    private final Map<String, String> nodeNames = new HashMap<>();
    private final EnergyBuilder energy;

    SummaryBuilder(RunInterval span) {
        this.span = span;
        this.energy = new EnergyBuilder(span);
    }

    void add(Term term, Series series) {
        if (number(series.value()) != null) {
            answers.computeIfAbsent(
                            new Source(term.exporter(), term.quantity(), series.labels()), source -> new ArrayList<>())
                    .add(series.value());
        }
    }

    /** The cards on which CEEMS has shown the run. None if their series have been found under another label. */
    List<String> cardsUnder(String label) {
        if (answers.keySet().stream()
                .anyMatch(source -> source.exporter() == ExporterKind.CEEMS
                        && isOfCard(source.quantity())
                        && !source.labels().containsKey(label))) {
            return List.of();
        }
        return answers.keySet().stream()
                .filter(source -> source.quantity() == Quantity.HELD)
                .map(source -> GpuId.card(source.labels()))
                .filter(card -> !card.isEmpty())
                .distinct()
                .sorted()
                .toList();
    }

    /** Call it once. */
    StatsSummary build() {
        Supplier<RunNodes> allocated = Suppliers.memoize(() -> new RunNodes(span.run()));
        answers.keySet().stream()
                .filter(source -> source.exporter() == ExporterKind.CEEMS && source.quantity() == Quantity.EARLIER)
                .forEach(source -> heldEarlier.add(Slice.of(source.labels())));
        answers.entrySet().stream()
                .sorted(Map.Entry.comparingByKey(BY_EXPORTER))
                .forEach(answer -> place(answer.getKey(), answer.getValue(), allocated));

        StatsSummary result = span.summary("");
        var used = EnumSet.noneOf(ExporterKind.class);
        JobSummary all = summary(EnumSet.allOf(ExporterKind.class), used);
        if (used.stream().anyMatch(exporter -> exporter != ExporterKind.JOBSTATS)) {
            result.setStatsExporters(used.stream().map(ExporterKind::toString).collect(joining(",")));
        }
        if (result.getStatsExporters() == null || isWhole(all)) {
            result.setSummary(all.encode());
        } else {
            // jobstats' readers get no more than jobstats itself would have stored.
            JobSummary own = summary(EnumSet.of(ExporterKind.JOBSTATS), EnumSet.noneOf(ExporterKind.class));
            result.setSummary(own.nodes().isEmpty() ? "" : own.encode());
            result.setPartialSummary(all.encodePartial());
        }
        energy.addTo(result);
        return result;
    }

    private void place(Source source, List<String> values, Supplier<RunNodes> allocated) {
        String node = node(source, allocated);
        if (node == null) {
            return;
        }
        Quantity quantity = source.quantity();
        BigDecimal value = quantity.isMean() && values.size() > 1
                ? JobSummary.round(
                        values.stream()
                                .mapToDouble(Double::parseDouble)
                                .average()
                                .orElseThrow(),
                        1)
                : values.stream()
                        .map(text -> requireNonNull(number(text)))
                        .reduce(BigDecimal::max)
                        .orElseThrow();
        var gpu = new Found(source.exporter(), node, GpuId.of(source.exporter(), source.labels()));
        boolean ofCeems = source.exporter() == ExporterKind.CEEMS;
        if (ofCeems
                ? isOfCard(quantity) && heldEarlier.contains(Slice.of(source.labels()))
                : quantity == Quantity.EARLIER) {
            gpus.markEarlier(gpu);
            energy.markEarlier(gpu);
        }
        Measure measure = quantity.measure();
        if (quantity == Quantity.HELD) {
            heldOn.put(Slice.of(source.labels()), node);
        }
        if (measure == null) {
            energy.add(quantity, gpu, value.doubleValue());
            return;
        }
        var ofNode = nodes.computeIfAbsent(node, name -> new EnumMap<>(ExporterKind.class));
        Map<Measure, BigDecimal> into = measure.perGpu()
                ? gpus.at(gpu, () -> new EnumMap<>(Measure.class))
                : ofNode.computeIfAbsent(source.exporter(), exporter -> new EnumMap<>(Measure.class));
        // Used memory comes from two terms, and a label that changed during the run makes two series.
        into.merge(measure, value, BigDecimal::max);
    }

    /** Null if the series is not the run's. A node keeps the name that jobstats gives it. */
    private @Nullable String node(Source source, Supplier<RunNodes> allocated) {
        String instance = RunNodes.instance(source.labels());
        if (source.exporter() == ExporterKind.JOBSTATS) {
            nodeNames.put(JobSummary.shortName(instance), instance);
            return instance;
        }
        if (source.exporter() == ExporterKind.CEEMS && isOfCard(source.quantity())) {
            return heldOn.get(Slice.of(source.labels()));
        }
        String node = allocated.get().of(source.labels());
        if (node == null) {
            return null;
        }
        // A site that scrapes by address has no other name for the node in jobstats' series.
        return nodeNames.computeIfAbsent(
                JobSummary.shortName(node),
                name -> InetAddresses.isInetAddress(instance) && nodes.containsKey(instance) ? instance : node);
    }

    private static boolean isOfCard(Quantity quantity) {
        Measure measure = quantity.measure();
        return quantity == Quantity.CARD_WATTS || (measure != null && measure.perGpu());
    }

    /** @param used is told which of the exporters gave a figure */
    private JobSummary summary(Set<ExporterKind> exporters, Set<ExporterKind> used) {
        Run run = span.run();
        var seen = new TreeMap<String, NodeSummary>();
        nodes.keySet().forEach(name -> seen.put(name, new NodeSummary(Map.of(), Map.of())));
        Set<String> own =
                new JobSummary(0, null, seen).onNodes(run.getNodeList()).nodes().keySet();
        var chosen = gpus.choose(
                gpu -> exporters.contains(gpu.exporter()) && own.contains(gpu.node()),
                values -> values.containsKey(Measure.GPU_UTILIZATION),
                run.getGpus());
        chosen.keySet().forEach(gpu -> used.add(gpu.exporter()));
        var named = RunGpus.named(chosen);

        var built = new TreeMap<String, NodeSummary>();
        for (String name : own) {
            var values = new EnumMap<Measure, BigDecimal>(Measure.class);
            nodes.getOrDefault(name, Map.of()).forEach((exporter, offered) -> {
                if (exporters.contains(exporter) && !values.keySet().containsAll(offered.keySet())) {
                    used.add(exporter);
                    offered.forEach(values::putIfAbsent);
                }
            });
            if (!values.isEmpty() || named.containsKey(name)) {
                built.put(name, new NodeSummary(values, named.getOrDefault(name, Map.of())));
            }
        }
        // A subquery looks back five minutes, and so can see the nodes of the job's previous attempt.
        Long allocated = run.getNodes();
        if (allocated != null && built.size() > allocated) {
            built.values().removeIf(SummaryBuilder::seenOnlyBySubqueries);
        }
        long found =
                built.values().stream().mapToLong(node -> node.gpus().size()).sum();
        return new JobSummary(span.seconds(), requireNonNullElse(run.getGpus(), found), built);
    }

    /** Whether every node and every GPU has every measure. */
    private boolean isWhole(JobSummary summary) {
        long ofGpus = Stream.of(Measure.values()).filter(Measure::perGpu).count();
        var all = summary.nodes().values();
        var gpuValues =
                all.stream().flatMap(node -> node.gpus().values().stream()).toList();
        return all.size() >= requireNonNullElse(span.run().getNodes(), 1L)
                && all.stream().allMatch(node -> node.values().size() == Measure.values().length - ofGpus)
                && Long.valueOf(gpuValues.size()).equals(summary.gpus())
                && gpuValues.stream().allMatch(values -> values.size() == ofGpus);
    }

    private static boolean seenOnlyBySubqueries(NodeSummary node) {
        return node.values().keySet().stream().allMatch(measure -> measure == Measure.USED_MEMORY);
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
