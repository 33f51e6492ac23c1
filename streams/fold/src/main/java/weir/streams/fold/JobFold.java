package weir.streams.fold;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.streams.avro.Fragment;
import weir.streams.avro.Identity;
import weir.streams.avro.JobHistory;
import weir.streams.avro.Layer;
import weir.streams.avro.Phase;
import weir.streams.avro.Role;

/**
 * Folds the events of one job id into its runs and steps. The same events give the same result in any order, however
 * often they are repeated. It changes the history that it is given.
 */
public final class JobFold {
    /** An epilog without a start time is called just after its run has given way to the next. */
    private static final long EPILOG_LAG = 5;

    private final String cluster;
    private final long jobId;
    private final JobHistory history;
    private final StepStore steps;
    private final List<Long> flushes;
    private List<RunFragments> attempts;
    private @Nullable Map<String, Run> runs;

    /** What an event says, read before anything is changed, so that a bad event changes nothing. */
    public static final class Reading {
        private final List<Claim> claims;
        private final boolean live;

        /** @throws InvalidEventException if the event makes no sense */
        public Reading(Event event) {
            try {
                this.claims = Claims.of(event);
                this.live = Claims.live(event);
            } catch (IllegalArgumentException e) {
                throw new InvalidEventException(e);
            }
        }

        /** A time within the run that it is about. */
        public long time() {
            if (claims.isEmpty()) {
                return Long.MAX_VALUE;
            }
            var id = claims.get(0).identity();
            return Identities.anchor(id) - (id.getRole() == Role.EPILOG && id.getStart() == null ? EPILOG_LAG : 0);
        }
    }

    /** @param flushes the times at which the cluster's slurmctld started cold, ascending */
    public JobFold(String cluster, long jobId, JobHistory history, StepStore steps, List<Long> flushes) {
        this.cluster = cluster;
        this.jobId = jobId;
        this.history = history;
        this.steps = steps;
        this.flushes = flushes;
        this.attempts = RunMatcher.of(history.getFragments());
    }

    public static JobHistory newHistory() {
        return new JobHistory(new ArrayList<>(), new HashMap<>(), new ArrayList<>(), 0L, false);
    }

    /** A quick test that spares working out the runs of a job that has plainly ended. */
    public boolean wouldBeOpenButForFlushes() {
        return attempts.stream().anyMatch(attempt -> attempt.phase() != Phase.ENDED);
    }

    /** By key, oldest first. */
    public Map<String, Run> runs() {
        if (runs == null) {
            runs = view();
        }
        return runs;
    }

    private Map<String, Run> view() {
        var views = new LinkedHashMap<String, Run>();
        boolean followsResize = false;
        for (var attempt : attempts) {
            var key = key(attempt);
            var totals = history.getStepTotals().get(key.toString());
            var run = RunView.of(key, attempt, totals != null ? totals : StepFold.none(), followsResize, flushes);
            views.put(run.getRunKey(), run);
            followsResize = attempt.resized();
        }
        if (views.size() > 1) {
            ResizedRuns.shareUsage(List.copyOf(views.values()), run -> history.getStepTotals()
                    .getOrDefault(run.getRunKey(), StepFold.none()));
        }
        return views;
    }

    /** Reports the steps that changed. Compare {@link #runs} before and after for the runs. */
    public void add(Reading reading, StepListener changes) {
        var former = attempts;
        var touched = new ArrayList<Fragment>();
        for (var claim : reading.claims) {
            touched.add(merge(claim, reading.live));
        }
        match();
        moveSteps(former, changes);
        for (int at = 0; at < touched.size(); at++) {
            var claimed = reading.claims.get(at).steps();
            if (!claimed.isEmpty()) {
                foldSteps(holding(touched.get(at)), changes, fold -> claimed.forEach(fold::add));
            }
        }
    }

    public void publishSteps(StepListener changes) {
        attempts.stream()
                .filter(attempt ->
                        history.getStepTotals().containsKey(key(attempt).toString()))
                .forEach(attempt -> foldSteps(attempt, changes, StepFold::publishAll));
    }

    public int runCount() {
        return attempts.size();
    }

    /** The older half of a history, and the time at which the half that stays begins. */
    public record Split(JobHistory older, long floor) {}

    public Split splitOffOlderHalf() {
        var older = newHistory();
        older.setHeard(history.getHeard());
        older.setWithheld(history.getWithheld());
        int half = attempts.size() / 2;
        for (var attempt : attempts.subList(0, half)) {
            older.getFragments().addAll(attempt.fragments());
            String key = key(attempt).toString();
            var totals = history.getStepTotals().remove(key);
            if (totals != null) {
                older.getStepTotals().put(key, totals);
            }
        }
        older.getFragments().sort((a, b) -> Identities.ORDER.compare(a.getIdentity(), b.getIdentity()));
        var newer = new ArrayList<>(history.getFragments());
        newer.removeAll(older.getFragments());
        history.setFragments(newer);
        long floor = attempts.get(half).since();
        match();
        return new Split(older, floor);
    }

    private void match() {
        attempts = RunMatcher.of(history.getFragments());
        runs = null;
    }

    private Fragment merge(Claim claim, boolean live) {
        var fragment = fragment(claim.identity());
        fragment.setLayers(Layers.OF_RUN.add(fragment.getLayers(), new Layer(claim.rank(), claim.facts())));
        fragment.setSuspendedAt(Suspensions.union(fragment.getSuspendedAt(), claim.suspendedAt()));
        fragment.setResumedAt(Suspensions.union(fragment.getResumedAt(), claim.resumedAt()));
        fragment.setLive(fragment.getLive() || live);
        return fragment;
    }

    private Fragment fragment(Identity identity) {
        var fragments = history.getFragments();
        int at = 0;
        for (; at < fragments.size(); at++) {
            int order = Identities.ORDER.compare(fragments.get(at).getIdentity(), identity);
            if (order == 0) {
                return fragments.get(at);
            }
            if (order > 0) {
                break;
            }
        }
        var fragment = new Fragment(identity, List.of(), List.of(), List.of(), false);
        fragments.add(at, fragment);
        return fragment;
    }

    private void moveSteps(List<RunFragments> former, StepListener changes) {
        for (var was : former) {
            var key = key(was);
            if (attempts.stream().noneMatch(attempt -> key(attempt).equals(key))
                    && history.getStepTotals().remove(key.toString()) != null) {
                foldSteps(holding(was.fragments().get(0)), changes, fold -> fold.adopt(key.toString()));
            }
        }
    }

    private void foldSteps(RunFragments attempt, StepListener changes, Consumer<StepFold> work) {
        var key = key(attempt);
        var fold = new StepFold(
                key, history.getStepTotals().getOrDefault(key.toString(), StepFold.none()), steps, changes);
        work.accept(fold);
        history.getStepTotals().put(key.toString(), fold.totals());
    }

    private RunFragments holding(Fragment fragment) {
        return attempts.stream()
                .filter(attempt -> attempt.fragments().stream()
                        .anyMatch(held -> Identities.ORDER.compare(held.getIdentity(), fragment.getIdentity()) == 0))
                .findFirst()
                .orElseThrow();
    }

    private RunKey key(RunFragments attempt) {
        return new RunKey(cluster, jobId, attempt.since(), attempt.provisional());
    }
}
