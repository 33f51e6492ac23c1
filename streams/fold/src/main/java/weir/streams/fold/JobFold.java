package weir.streams.fold;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.streams.avro.Fragment;
import weir.streams.avro.Identity;
import weir.streams.avro.JobHistory;
import weir.streams.avro.Layer;
import weir.streams.avro.Role;

/**
 * Folds the events of one job id into its runs and steps. The same events give the same result in any order, however
 * often they are repeated. It changes the history that it is given.
 */
public final class JobFold {
    /** An epilog without a start time is called just after its run has given way to the next. */
    private static final long EPILOG_LAG = 5;

    /** Times in keys have ten digits, which lasts until the year 2286. */
    public static final long END_OF_TIME = 10_000_000_000L;

    private final String cluster;
    private final long jobId;
    private final JobHistory history;
    private final StepStore steps;
    private final List<Long> flushes;
    private final Set<Fragment> heard = Sets.newIdentityHashSet();
    private List<RunFragments> attempts;
    private @Nullable Map<String, Run> runs;

    /** What an event says, read before anything is changed, so that a bad event changes nothing. */
    public static final class Reading {
        private final List<Claim> claims;
        private final boolean live;
        private final long offset;
        private boolean news;

        /**
         * @param offset its place in the log
         * @throws InvalidEventException if the event makes no sense
         */
        public Reading(Event event, long offset) {
            this.offset = offset;
            try {
                this.claims = Claims.of(event);
                this.live = Claims.live(event);
                for (var claim : claims) {
                    long time = Identities.anchor(claim.identity());
                    checkArgument(time >= 0 && time < END_OF_TIME, "%s is not a time between 1970 and 2286", time);
                }
            } catch (IllegalArgumentException e) {
                throw new InvalidEventException(e);
            }
        }

        /** Whether, when it was added, it said anything about its run that was not known. */
        public boolean wasNews() {
            return news;
        }

        /** A time within the run that it is about. */
        public long time() {
            if (claims.isEmpty()) {
                return END_OF_TIME - 1;
            }
            var id = claims.get(0).identity();
            return Math.max(
                    0, Identities.anchor(id) - (id.getRole() == Role.EPILOG && id.getStart() == null ? EPILOG_LAG : 0));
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
        return new JobHistory(
                new ArrayList<>(), new HashMap<>(), new ArrayList<>(), 0L, false, new HashMap<>(), true, null, 0L);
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
            ResizedRuns.shareUsage(
                    List.copyOf(views.values()),
                    run -> history.getStepTotals().getOrDefault(run.getRunKey(), StepFold.none()));
        }
        return views;
    }

    /** Merges all the events, and then matches once. Reports the steps that changed, some more than once. */
    public void add(List<Reading> readings, StepListener changes) {
        var former = attempts;
        var claimedSteps = new ArrayList<Map.Entry<Fragment, List<Claim.OfStep>>>();
        for (var reading : readings) {
            for (var claim : reading.claims) {
                var fragment = merge(claim, reading);
                if (!claim.steps().isEmpty()) {
                    claimedSteps.add(Map.entry(fragment, claim.steps()));
                }
            }
        }
        match();
        moveSteps(former, changes);
        for (var claimed : claimedSteps) {
            foldSteps(
                    holding(claimed.getKey()),
                    changes,
                    fold -> claimed.getValue().forEach(fold::add));
        }
    }

    /** Whether one of the events that were added here is about this run. */
    public boolean wasHeardOf(String runKey) {
        return attempt(runKey).fragments().stream().anyMatch(heard::contains);
    }

    /** The latest epoch second at which a source spoke of this run, by the source's own clock. */
    public long lastWord(String runKey) {
        return Events.secondOf(attempt(runKey).fragments().stream()
                .flatMap(fragment -> fragment.getLayers().stream())
                .mapToLong(layer -> layer.getRank().getStamp())
                .max()
                .orElse(0));
    }

    /** The place in the log of the first event that went into this history. */
    public long firstOffset() {
        return history.getFragments().stream()
                .mapToLong(Fragment::getFirstOffset)
                .min()
                .orElse(0);
    }

    /** No event that went into this history has an earlier {@link Reading#time}. */
    public long earliestTime() {
        return history.getFragments().stream()
                .mapToLong(fragment -> Identities.anchor(fragment.getIdentity()) - EPILOG_LAG)
                .min()
                .orElse(0);
    }

    public void publishSteps(String runKey, StepListener changes) {
        if (history.getStepTotals().containsKey(runKey)) {
            foldSteps(attempt(runKey), changes, StepFold::publishAll);
        }
    }

    public int runCount() {
        return attempts.size();
    }

    /** The time at which the newer half of the runs begins, unless time does not tell the halves apart. */
    public OptionalLong middle() {
        int half = attempts.size() / 2;
        return half > 0 && attempts.get(half - 1).since() < attempts.get(half).since()
                ? OptionalLong.of(attempts.get(half).since())
                : OptionalLong.empty();
    }

    /** Moves the runs before the {@link #middle} to a history of their own. */
    public JobHistory splitOffOlderHalf() {
        var older = newHistory();
        older.setHeard(history.getHeard());
        older.setReplay(history.getReplay());
        int half = attempts.size() / 2;
        for (var attempt : attempts.subList(0, half)) {
            older.getFragments().addAll(attempt.fragments());
            String key = key(attempt).toString();
            var totals = history.getStepTotals().remove(key);
            if (totals != null) {
                older.getStepTotals().put(key, totals);
            }
            var publication = history.getPublished().remove(key);
            if (publication != null) {
                older.getPublished().put(key, publication);
            }
        }
        older.getFragments().sort((a, b) -> Identities.ORDER.compare(a.getIdentity(), b.getIdentity()));
        var newer = new ArrayList<>(history.getFragments());
        newer.removeAll(older.getFragments());
        history.setFragments(newer);
        match();
        return older;
    }

    private void match() {
        attempts = RunMatcher.of(history.getFragments());
        runs = null;
    }

    private Fragment merge(Claim claim, Reading reading) {
        var fragment = fragment(claim.identity());
        var layers = new ArrayList<>(fragment.getLayers());
        reading.news |= Layers.OF_RUN.add(layers, new Layer(claim.rank(), claim.facts()));
        fragment.setLayers(layers);
        fragment.setSuspendedAt(Suspensions.union(fragment.getSuspendedAt(), claim.suspendedAt()));
        fragment.setResumedAt(Suspensions.union(fragment.getResumedAt(), claim.resumedAt()));
        fragment.setLive(fragment.getLive() || reading.live);
        fragment.setFirstOffset(Math.min(fragment.getFirstOffset(), reading.offset));
        heard.add(fragment);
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
        var fragment = new Fragment(identity, List.of(), List.of(), List.of(), false, Long.MAX_VALUE);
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
        String runKey = key.toString();
        var totals = history.getStepTotals().get(runKey);
        var fold = new StepFold(key, totals != null ? totals : StepFold.none(), steps, changes);
        work.accept(fold);
        history.getStepTotals().put(runKey, fold.totals());
    }

    private RunFragments holding(Fragment fragment) {
        for (var attempt : attempts) {
            for (var held : attempt.fragments()) {
                if (Identities.ORDER.compare(held.getIdentity(), fragment.getIdentity()) == 0) {
                    return attempt;
                }
            }
        }
        throw new NoSuchElementException("no run holds " + fragment.getIdentity());
    }

    private RunFragments attempt(String runKey) {
        var wanted = RunKey.parse(runKey);
        return attempts.stream()
                .filter(attempt -> key(attempt).equals(wanted))
                .findFirst()
                .orElseThrow();
    }

    private RunKey key(RunFragments attempt) {
        return new RunKey(cluster, jobId, attempt.since(), attempt.provisional());
    }
}
