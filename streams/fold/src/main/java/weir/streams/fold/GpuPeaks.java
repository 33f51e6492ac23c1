package weir.streams.fold;

import static java.util.Objects.requireNonNullElse;

import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Tres;
import weir.streams.avro.StepTotals;

/**
 * Slurm's own gres/gpuutil and gres/gpumem. Each is the sum of the highest samples of a step's tasks, so neither says
 * how busy a GPU was on average. A run's figures are those of its highest steps.
 */
final class GpuPeaks {
    private static final long NONE = -1;
    private static final long HUNDREDTHS = 100;

    private GpuPeaks() {}

    static void add(StepTotals totals, Step step) {
        totals.setMaxGpuShare(Math.max(totals.getMaxGpuShare(), share(step)));
        totals.setMaxGpuSum(Math.max(totals.getMaxGpuSum(), sum(step)));
        totals.setMaxGpuMemory(Math.max(totals.getMaxGpuMemory(), memory(step)));
    }

    /** Whether a step that held one of the maxima has been corrected downwards. */
    static boolean lowers(StepTotals totals, Step before, Step after) {
        return StepFold.lowers(totals.getMaxGpuShare(), share(before), share(after))
                || StepFold.lowers(totals.getMaxGpuSum(), sum(before), sum(after))
                || StepFold.lowers(totals.getMaxGpuMemory(), memory(before), memory(after));
    }

    /** Slurm also writes zeros for every job that has no GPU. */
    static void describe(StepTotals totals, Run run) {
        long gpus = requireNonNullElse(run.getGpus(), 0L);
        long share = totals.getMaxGpuShare();
        if (totals.getMaxGpuSum() >= 0 && gpus > 0) {
            share = Math.max(share, HUNDREDTHS * totals.getMaxGpuSum() / gpus);
        }
        // Tasks that take turns on one GPU can each have seen all of it.
        run.setGpuPeakPercent(share < 0 ? null : Double.valueOf(Math.min(100, (double) share / HUNDREDTHS)));
        long memory = totals.getMaxGpuMemory();
        run.setGpuPeakMemoryBytes(memory > 0 || (memory == 0 && gpus > 0) ? Long.valueOf(memory) : null);
    }

    /** In hundredths of a percent of the step's GPUs. */
    private static long share(Step step) {
        long sum = percents(step);
        long gpus = sum < 0 ? 0 : gpus(step);
        return gpus > 0 ? HUNDREDTHS * sum / gpus : NONE;
    }

    /** Of a step that does not say how many GPUs it had, and so is taken to have had the job's. */
    private static long sum(Step step) {
        long sum = percents(step);
        return sum < 0 || gpus(step) > 0 ? NONE : sum;
    }

    /** Slurm's "not set" is a huge number. */
    private static long percents(Step step) {
        long sum = requireNonNullElse(step.getGpuPercentTotal(), NONE);
        return sum > Integer.MAX_VALUE ? NONE : sum;
    }

    private static long memory(Step step) {
        return requireNonNullElse(step.getGpuMemoryBytes(), NONE);
    }

    private static long gpus(Step step) {
        return Tres.parse(step.getAllocTres()).gpus();
    }
}
