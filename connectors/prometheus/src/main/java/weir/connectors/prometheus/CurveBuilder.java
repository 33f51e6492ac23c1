package weir.connectors.prometheus;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.connectors.prometheus.RunGpus.Found;
import weir.streams.views.waste.GpuCurve;
import weir.streams.views.waste.RunCurves;

/** Cuts the series that may be a run's to its time and its nodes. */
final class CurveBuilder {
    private static final class Steps {
        final double[] percents;

        @Nullable
        Long newest;

        Steps(int count) {
            percents = new double[count];
            Arrays.fill(percents, Double.NaN);
        }
    }

    private final RunInterval window;
    private final long step;
    private final long origin;
    private final int count;
    private final long runStart;
    private final long runEnd;
    private final RunNodes nodes;
    private final GpuOwners owners;
    private final RunGpus<Steps> gpus = new RunGpus<>();
    private final Set<String> otherNodes = new HashSet<>();
    private boolean hasOwnNode;

    /** Steps end at the latest end of all windows, and at whole steps before it. */
    CurveBuilder(RunInterval window, long step, GpuOwners owners) {
        this.window = window;
        this.step = step;
        this.owners = owners;
        origin = stepStart(window.start(), step, owners);
        count = (int) Math.max(1, (window.end() - origin + step - 1) / step);
        runStart = requireNonNullElse(window.run().getStartTime(), window.start());
        runEnd = requireNonNullElse(window.run().getEndTime(), Long.MAX_VALUE);
        nodes = new RunNodes(window.run());
    }

    static long stepStart(long time, long step, GpuOwners owners) {
        return time - Math.floorMod(time - owners.latest(), step);
    }

    void add(GpuMatcher matcher, RangeSeries series) {
        Series assignment = matcher.assignment();
        String node = nodes.of(assignment == null ? series.labels() : assignment.labels());
        hasOwnNode |= node != null;
        if (node == null && matcher.exporter() == ExporterKind.JOBSTATS) {
            node = RunNodes.instance(series.labels());
            otherNodes.add(node);
        }
        if (node == null) {
            return;
        }
        var gpu = new Found(matcher.exporter(), node, GpuId.of(matcher.exporter(), series.labels()));
        long firstStep = stepStart(runStart, step, owners);
        boolean earlier = assignment == null && series.values().containsKey(firstStep);
        if (earlier) {
            gpus.markEarlier(gpu);
        }
        // The step in which the run began may hold the work of the job before it.
        long from = Math.max(
                origin, firstStep < runStart && (earlier || assignment != null) ? firstStep + step : firstStep);
        long to = Math.min(origin + count * step, runEnd);
        if (from >= to) {
            return;
        }
        series.values().subMap(from + 1, to + 1).forEach((end, percent) -> {
            double[] percents = gpus.at(gpu, () -> new Steps(count)).percents;
            int index = (int) ((end - 1 - origin) / step);
            percents[index] = Double.isNaN(percents[index]) ? percent : Math.max(percents[index], percent);
        });
        Long newest = owners.newest(series.labels());
        if (newest != null && newest >= runStart) {
            Steps steps = gpus.at(gpu, () -> new Steps(count));
            steps.newest = Math.max(newest, requireNonNullElse(steps.newest, newest));
        }
    }

    RunCurves build(Predicate<String> believed, long oldestSeconds) {
        // jobstats' exporters may go by other names than Slurm's. After a requeue, such a node may be the old one.
        boolean takesOtherNodes = !hasOwnNode && requireNonNullElse(window.run().getRestartCount(), 0L) == 0;
        var chosen = gpus.choose(
                gpu -> believed.test(gpu.node()) && (takesOtherNodes || !otherNodes.contains(gpu.node())),
                any -> true,
                window.run().getGpus());
        var curves = new ArrayList<GpuCurve>();
        RunGpus.named(chosen)
                .forEach((node, named) -> named.forEach((name, steps) -> curves.add(new GpuCurve(
                        node,
                        name,
                        origin,
                        step,
                        steps.percents,
                        window.end() == owners.latest() ? new GpuCurve.Newest(window.end(), steps.newest) : null))));
        return new RunCurves(window.run(), curves, oldestSeconds);
    }
}
