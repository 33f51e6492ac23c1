package weir.streams.fold;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.avro.StepTotals;

/**
 * Gives the runs of a resized job one efficiency where all its steps are filed under the first, as from Slurm 26.05.
 * Each run's own would be far too high for the first, and unknown for the rest.
 */
final class ResizedRuns {
    private static final String FILES_UNDER_THE_FIRST = "26.05";
    private static final long MICROS = 1_000_000;

    private ResizedRuns() {}

    /** @param runs of one job id, oldest first; they are changed */
    static void shareUsage(List<Run> runs, Function<Run, StepTotals> steps) {
        for (int first = 0; first < runs.size(); ) {
            int last = first;
            while (last + 1 < runs.size() && continues(runs.get(last), runs.get(last + 1))) {
                last++;
            }
            List<Run> chain = runs.subList(first, last + 1);
            if (last > first
                    && chain.stream().skip(1).map(steps).allMatch(own -> own.getListed() + own.getUnlisted() == 0)) {
                share(chain, steps.apply(chain.get(0)));
            }
            first = last + 1;
        }
    }

    private static boolean continues(Run run, Run next) {
        return Runs.state(run) == JobState.RESIZING && Objects.equals(run.getEndTime(), next.getSubmitTime());
    }

    private static void share(List<Run> chain, StepTotals steps) {
        Run first = chain.get(0);
        Run last = chain.get(chain.size() - 1);
        if (steps.getListed() == 0) {
            return;
        }
        // sacct shows a step that has yet to report as ended, with no usage.
        boolean reported = steps.getOpen() == 0 && steps.getWithCpu() == steps.getListed();
        if (reported && Runs.ended(last) && Runs.state(last) != JobState.RESIZING) {
            divide(chain);
            return;
        }
        first.setCpuEfficiency(null);
        first.setMemoryEfficiency(null);
        String release = last.getSlurmVersion();
        boolean stillToCome = release == null
                ? last.getRelayed() && steps.getOpen() > 0
                : release.compareTo(FILES_UNDER_THE_FIRST) >= 0;
        if (stillToCome && Runs.state(last) != JobState.NODE_FAIL && Runs.state(last) != JobState.RESIZING) {
            last.setComplete(false);
        }
    }

    private static void divide(List<Run> chain) {
        Run first = chain.get(0);
        Long used = Runs.cpuMicros(first);
        Long memory = first.getMemoryUsedBytes();
        boolean known = used != null
                && chain.stream().allMatch(run -> run.getCpus() != null && run.getElapsedSeconds() != null);
        long coreSeconds = chain.stream().mapToLong(ResizedRuns::coreSeconds).sum();
        // The peak may have come at any time, so it is set against the most that the job held.
        Long held = chain.stream()
                .map(Run::getMemoryBytes)
                .filter(Objects::nonNull)
                .max(Long::compare)
                .orElse(null);
        for (Run run : chain) {
            run.setSharesUsage(true);
            run.setMemoryUsedBytes(memory);
            run.setMemoryEfficiency(held == null || held == 0 ? null : Seff.percent(memory, held));
            run.setCpuEfficiency(null);
            if (known && used != null && coreSeconds > 0) {
                run.setCpuEfficiency(Seff.percent((used + MICROS / 2) / MICROS, coreSeconds));
                run.setCpuUsedMicros(Math.round((double) used * coreSeconds(run) / coreSeconds));
            }
        }
    }

    private static long coreSeconds(Run run) {
        return Objects.requireNonNullElse(run.getCpus(), 0L) * Objects.requireNonNullElse(run.getElapsedSeconds(), 0L);
    }
}
