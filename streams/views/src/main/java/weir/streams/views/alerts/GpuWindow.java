package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.FactTable;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.waste.GpuUse;
import weir.streams.views.waste.RunCurves;

/**
 * How a run used its GPUs over some time.
 *
 * @param percent the mean over all of them
 */
public record GpuWindow(int gpus, int idle, double percent) {

    /**
     * Null unless every GPU that the run holds has samples, up to the end of the time.
     *
     * @param coverage the least share of the time that each must have samples of
     */
    public static @Nullable GpuWindow of(RunCurves curves, long from, long to, double coverage) {
        GpuUse use = curves.over(from, to);
        var percents = new ArrayList<Double>();
        for (GpuUse.Gpu gpu : use.gpus()) {
            Double percent = gpu.percent();
            if (percent != null) {
                if (gpu.coverage() < coverage || requireNonNullElse(gpu.ageSeconds(), 0L) > curves.oldestSeconds()) {
                    return null;
                }
                percents.add(percent);
            }
        }
        int held = Math.toIntExact(requireNonNullElse(use.allocated(), (long) percents.size()));
        if (held == 0 || percents.size() < held) {
            return null;
        }
        // If stale labels show too many GPUs, the busiest count as the run's own.
        percents.sort(Comparator.reverseOrder());
        int idle = 0;
        double sum = 0;
        for (double percent : percents.subList(0, held)) {
            idle += percent < GpuUse.IDLE_BELOW_PERCENT ? 1 : 0;
            sum += percent;
        }
        return new GpuWindow(held, idle, sum / held);
    }

    RuleFacts facts(@Nullable RuleFacts run) {
        var facts = new FactTable(run);
        facts.put(AdviceFact.GPUS, gpus);
        facts.put(AdviceFact.IDLE_GPUS, idle);
        facts.put(ExtraFact.BUSY_GPUS, gpus - idle);
        facts.put(AdviceFact.GPU, percent);
        return facts;
    }
}
