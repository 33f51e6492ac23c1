package weir.streams.fold;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.streams.avro.StepHistory;
import weir.streams.avro.StepLayer;
import weir.streams.avro.StepTotals;

/** Merges what is said about the steps of one run, and keeps their totals by new minus old. */
final class StepFold {
    private final RunKey run;
    private final String runKey;
    private final StepStore store;
    private final StepListener changes;
    private StepTotals totals;

    StepFold(RunKey run, StepTotals totals, StepStore store, StepListener changes) {
        this.run = run;
        this.runKey = run.toString();
        this.totals = totals;
        this.store = store;
        this.changes = changes;
    }

    static StepTotals none() {
        return new StepTotals(0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, -1L, -1L, -1L, 0L, 0L, null, -1L, -1L, -1L);
    }

    /** A file may give a step's state without its times. */
    static boolean ended(Step step) {
        String state = step.getState();
        return step.getEndTime() != null
                || (step.getStartTime() == null
                        && state != null
                        && JobState.parse(state).filter(JobState::ended).isPresent());
    }

    StepTotals totals() {
        return totals;
    }

    void add(Claim.OfStep claim) {
        String id = claim.step().getStepId();
        // Most runs have one step, and looking for it in vain is a good part of its cost.
        var history = totals.getListed() + totals.getUnlisted() == 0 ? null : store.get(runKey, id);
        Step before = history == null ? null : view(id, history);
        boolean wasListed = history != null && history.getListed();

        claim.step().setRunKey("");
        claim.step().setCluster("");
        claim.step().setJobId(0);
        var layers = new ArrayList<StepLayer>(history == null ? List.of() : history.getLayers());
        Layers.OF_STEP.add(layers, new StepLayer(claim.rank(), claim.step()));
        var merged = new StepHistory(wasListed || claim.listed(), layers);
        store.put(runKey, id, merged);

        Step after = view(id, merged);
        if (before != null
                && wasListed
                && (lowersAPeak(before, after) || FailedSteps.weakens(totals.getFailure(), after))) {
            totals = none();
            store.ofRun(runKey).forEach((other, step) -> count(view(other, step), step.getListed(), 1));
        } else {
            if (before != null) {
                count(before, wasListed, -1);
            }
            count(after, merged.getListed(), 1);
        }
        if (merged.getListed() && !(wasListed && Objects.equals(before, after))) {
            changes.changed(RunKey.step(runKey, id), after);
        }
    }

    /** Takes over the steps of the key that this run had before. */
    void adopt(String formerKey) {
        store.ofRun(formerKey).forEach((id, history) -> {
            store.put(formerKey, id, null);
            if (history.getListed()) {
                changes.changed(RunKey.step(formerKey, id), null);
            }
            history.getLayers()
                    .forEach(layer -> add(new Claim.OfStep(layer.getRank(), layer.getStep(), history.getListed())));
        });
    }

    void publishAll() {
        store.ofRun(runKey).forEach((id, history) -> {
            if (history.getListed()) {
                changes.changed(RunKey.step(runKey, id), view(id, history));
            }
        });
    }

    private Step view(String id, StepHistory history) {
        var step = Layers.OF_STEP.flatten(history.getLayers(), new Step());
        step.setRunKey(runKey);
        step.setCluster(run.cluster());
        step.setJobId(run.jobId());
        step.setStepId(id);
        Long user = step.getUserCpuMicros();
        Long system = step.getSystemCpuMicros();
        if (step.getTotalCpuMicros() == null && user != null && system != null) {
            step.setTotalCpuMicros(user + system);
        }
        return step;
    }

    private void count(Step step, boolean listed, int sign) {
        if (!listed) {
            totals.setUnlisted(totals.getUnlisted() + sign);
            return;
        }
        totals.setListed(totals.getListed() + sign);
        totals.setFailed(Math.max(0, totals.getFailed() + (FailedSteps.counts(step) ? sign : 0)));
        if (sign > 0) {
            totals.setFailure(FailedSteps.choose(totals.getFailure(), step));
        }
        if (!ended(step)) {
            totals.setOpen(totals.getOpen() + sign);
        }
        totals.setUncountedCpuMicros(totals.getUncountedCpuMicros() + sign * Seff.uncountedCpuMicros(step));
        Long cpu = step.getTotalCpuMicros();
        if (cpu != null) {
            totals.setWithCpu(totals.getWithCpu() + sign);
            totals.setTotalCpuMicros(totals.getTotalCpuMicros() + sign * cpu);
        }
        Long user = step.getUserCpuMicros();
        Long system = step.getSystemCpuMicros();
        if (user != null && system != null) {
            totals.setWithCpuSplit(totals.getWithCpuSplit() + sign);
            totals.setUserCpuMicros(totals.getUserCpuMicros() + sign * user);
            totals.setSystemCpuMicros(totals.getSystemCpuMicros() + sign * system);
        }
        totals.setMaxRss(Math.max(totals.getMaxRss(), peak(step.getMaxRssBytes())));
        totals.setMaxRssTimesTasks(Math.max(totals.getMaxRssTimesTasks(), rssTimesTasks(step)));
        totals.setMaxTotalRss(Math.max(totals.getMaxTotalRss(), peak(step.getTotalRssBytes())));
        GpuPeaks.add(totals, step);
    }

    /** A maximum cannot be corrected by subtraction. */
    private boolean lowersAPeak(Step before, Step after) {
        return lowers(totals.getMaxRss(), peak(before.getMaxRssBytes()), peak(after.getMaxRssBytes()))
                || lowers(totals.getMaxRssTimesTasks(), rssTimesTasks(before), rssTimesTasks(after))
                || lowers(totals.getMaxTotalRss(), peak(before.getTotalRssBytes()), peak(after.getTotalRssBytes()))
                || GpuPeaks.lowers(totals, before, after);
    }

    static boolean lowers(long maximum, long before, long after) {
        return before == maximum && after < before;
    }

    private static long rssTimesTasks(Step step) {
        long rss = peak(step.getMaxRssBytes());
        return rss < 0 ? rss : rss * Math.max(1, Objects.requireNonNullElse(step.getTasks(), 1L));
    }

    private static long peak(@Nullable Long bytes) {
        return bytes == null ? -1 : bytes;
    }
}
