package weir.deploy.api.waiting;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.WaitOutcome;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.TaskSet;

/**
 * What is known of one awaited job, array or heterogeneous job, and whether that is enough.
 *
 * <p>News of one job travels in several partitions, so there are moments when a run has gone and what replaces it has
 * not come. A verdict reached in such a moment is held back for a grace period.
 */
final class WaitProgress {
    /** No job waits this long between its runs unseen, and no cluster goes round its ids this fast. */
    private static final long REUSE_GAP_SECONDS = Duration.ofDays(1).toSeconds();
    /** A hook's clock and the controller's need not agree to the second. */
    private static final long SLACK_SECONDS = 5;

    private static final Duration NODE_LIST_DELAY = Duration.ofSeconds(10);

    private static final int OWN_BYTES = 400;
    /** An awaited run, and what its waiter was last told of it. */
    private static final int BYTES_PER_RUN = 700;

    /** Most news of a job arrives by itself within this time. */
    private static final Duration USUAL_DELAY = Duration.ofSeconds(2);

    /** The awaited tasks that were ever seen in one shared record. */
    private record Waited(String cluster, long since, BitSet tasks) {}

    private final JobRef job;
    private final Goal goal;
    private final GracePeriods graces;
    private final Map<String, AwaitedRun> attempts = new HashMap<>();
    /** Provisional runs that were withdrawn, until their replacement is here. */
    private final List<AwaitedRun> withdrawn = new ArrayList<>();
    /** By the key of the shared record. */
    private final Map<String, Waited> waited = new HashMap<>();

    private boolean hasMembers;
    private boolean isGroup;
    private boolean heardOf;
    private Instant checked = Instant.MIN;
    private Instant lastNews;

    WaitProgress(JobRef job, Goal goal, GracePeriods graces, Instant now) {
        this.job = job;
        this.goal = goal;
        this.graces = graces;
        lastNews = now;
    }

    JobRef job() {
        return job;
    }

    /** About how much of the heap it takes. */
    long heldBytes() {
        long taskBits = waited.values().stream()
                .mapToLong(record -> record.tasks().size())
                .sum();
        return OWN_BYTES + job.heldBytes() + taskBits / Byte.SIZE + (long) BYTES_PER_RUN * attempts.size();
    }

    /** A whole array or heterogeneous job, which does not say how many members it has. */
    boolean isGroup() {
        return isGroup;
    }

    void hear(Run run, Instant now) {
        if (run.getJobId() == job.id()) {
            noteWaiting(run, run.getArrayTasksQueued());
            noteWaiting(run, run.getArrayTasks());
        }
        if (!job.covers(run)) {
            // The shared record of an array stops covering a task when the task gets a run of its own.
            forget(run.getRunKey(), now);
            return;
        }
        var attempt = AwaitedRun.of(run);
        attempts.put(attempt.runKey(), attempt);
        isGroup |= job.tasks() == null
                && job.hetOffset() == null
                && Runs.leader(run) == job.id()
                && (run.getArrayJobId() != null || run.getHetJobId() != null);
        hasMembers |= run.getJobId() != job.id() && Runs.leader(run) == job.id();
        heardOf = true;
        lastNews = now;
    }

    void forget(String runKey, Instant now) {
        AwaitedRun gone = attempts.remove(runKey);
        if (gone != null) {
            lastNews = now;
            if (gone.provisional()) {
                withdrawn.add(gone);
            }
        }
    }

    /** The latest run of each job id, in the order of the ids. */
    Collection<AwaitedRun> current() {
        var latest = new TreeMap<Long, AwaitedRun>();
        String cluster = attempts.values().stream()
                .max(AwaitedRun.BY_AGE)
                .map(AwaitedRun::cluster)
                .orElse("");
        long reusedAt = reusedAt(cluster);
        for (AwaitedRun attempt : attempts.values()) {
            if (attempt.cluster().equals(cluster) && attempt.since() >= reusedAt) {
                latest.merge(attempt.jobId(), attempt, (a, b) -> AwaitedRun.BY_AGE.compare(a, b) >= 0 ? a : b);
            }
        }
        return latest.values();
    }

    WaitVerdict verdict() {
        Collection<AwaitedRun> current = current();
        Instant graceEnds = lastNews.plus(graces.unknown());
        // Slurm records nothing of tasks that are cancelled while others of their array wait.
        var cancelled = new WaitVerdict(WaitOutcome.ENDED, checked.isBefore(lastNews) ? graceEnds : Instant.MIN);
        if (current.isEmpty()) {
            return heardOf ? cancelled : new WaitVerdict(WaitOutcome.UNKNOWN, graceEnds);
        }
        if (lacksLeader(current)) {
            return WaitVerdict.NOT_YET;
        }
        WaitVerdict verdict = WaitVerdict.certainly(WaitOutcome.REACHED);
        BitSet separate = separateTasks(current);
        for (AwaitedRun attempt : current) {
            if (!isOutdated(attempt, separate)) {
                verdict = verdict.and(verdict(attempt));
            }
        }
        withdrawn.removeIf(this::isReplaced);
        if (!without(expected(current), current).isEmpty()) {
            verdict = verdict.and(cancelled);
        }
        return withdrawn.isEmpty() ? verdict : verdict.notBefore(graceEnds);
    }

    /** When to ask Slurm about the job, or about tasks of it that have no run. {@link Instant#MAX} if there is no need. */
    Instant nextCheck() {
        Collection<AwaitedRun> current = current();
        // The grace may have run out while Weir was stopped or behind, and so proves nothing by itself.
        return Comparators.min(
                nextCheckOfMissing(current),
                lastRequeue(current).filter(checked::isBefore).orElse(Instant.MAX));
    }

    /** Whether a run ended lately in a way after which Slurm may have requeued it. */
    boolean mayBeRequeued() {
        return lastRequeue(current()).isPresent();
    }

    private Optional<Instant> lastRequeue(Collection<AwaitedRun> current) {
        return current.stream()
                .map(this::requeueDue)
                .flatMap(Optional::stream)
                .max(Comparator.naturalOrder())
                .filter(due -> due.plusSeconds(REUSE_GAP_SECONDS).isAfter(lastNews));
    }

    /** Slurm closes the row with these states whether or not it requeues the job, and says no more until it does. */
    private Optional<Instant> requeueDue(AwaitedRun attempt) {
        if (attempt.imported() || (attempt.state() != JobState.NODE_FAIL && attempt.state() != JobState.PREEMPTED)) {
            return Optional.empty();
        }
        Instant ended = attempt.end() == null ? lastNews : Instant.ofEpochSecond(attempt.end());
        return Optional.of(Comparators.min(ended, lastNews).plus(graces.requeue()));
    }

    private Instant nextCheckOfMissing(Collection<AwaitedRun> current) {
        if (!current.isEmpty()
                && without(job.tasks() != null ? job.tasks() : expected(current), current)
                        .isEmpty()) {
            return Instant.MAX;
        }
        Duration half = graces.unknown().dividedBy(2);
        Instant first = lastNews.plus(Comparators.min(USUAL_DELAY, half));
        // Accounting can take several seconds to hear of a new job.
        Instant last = heardOf ? first : lastNews.plus(half);
        if (checked.isBefore(first)) {
            return first;
        }
        return checked.isBefore(last) ? last : Instant.MAX;
    }

    /** All that Slurm had to say when it was asked at this time has been heard. */
    void checked(Instant asked) {
        checked = asked;
    }

    /** Only Slurm can say that a job does not exist, so until it has, running out of time is a time-out. */
    WaitVerdict verdictUntilChecked() {
        return heardOf || checked.isBefore(lastNews)
                ? WaitVerdict.NOT_YET
                : new WaitVerdict(WaitOutcome.UNKNOWN, Instant.MAX);
    }

    private void noteWaiting(Run run, @Nullable String tasks) {
        BitSet named = namedAmong(tasks);
        if (!named.isEmpty() && job.hetOffset() == null) {
            heardOf = true;
            waited.computeIfAbsent(run.getRunKey(), key -> new Waited(run.getCluster(), Runs.since(run), new BitSet()))
                    .tasks()
                    .or(named);
        }
    }

    /** Those that ever waited, unless that was in an earlier job with this id. */
    private BitSet expected(Collection<AwaitedRun> current) {
        var tasks = new BitSet();
        if (!waited.isEmpty()) {
            String cluster = current.iterator().next().cluster();
            long reusedAt = reusedAt(cluster);
            waited.values().stream()
                    .filter(record -> record.cluster().equals(cluster) && record.since() >= reusedAt)
                    .forEach(record -> tasks.or(record.tasks()));
        }
        return tasks;
    }

    /** The tasks that are in none of the runs. */
    private BitSet without(BitSet tasks, Collection<AwaitedRun> runs) {
        var left = (BitSet) tasks.clone();
        left.andNot(separateTasks(runs));
        runs.forEach(attempt -> left.andNot(namedAmong(attempt.waitingTasks())));
        return left;
    }

    private static BitSet separateTasks(Collection<AwaitedRun> runs) {
        var tasks = new BitSet();
        for (AwaitedRun attempt : runs) {
            Long task = attempt.task();
            if (task != null) {
                tasks.set(task.intValue());
            }
        }
        return tasks;
    }

    /** Until the next poll, a shared record still lists the tasks that have started since the last. */
    private boolean isOutdated(AwaitedRun attempt, BitSet separate) {
        if (job.tasks() == null || attempt.waitingTasks() == null) {
            return false;
        }
        BitSet named = namedAmong(attempt.waitingTasks());
        boolean wasRead = !named.isEmpty();
        named.andNot(separate);
        return wasRead && named.isEmpty();
    }

    private WaitVerdict verdict(AwaitedRun attempt) {
        JobState state = attempt.state();
        if (goal == Goal.STARTED && state == JobState.RESIZING) {
            return WaitVerdict.certainly(WaitOutcome.REACHED);
        }
        if (state == JobState.PENDING || state.continues() || (goal == Goal.FINISHED && !state.ended())) {
            return WaitVerdict.NOT_YET;
        }
        boolean reached = goal == Goal.STARTED ? attempt.started() : state == JobState.COMPLETED;
        var verdict = WaitVerdict.certainly(reached ? WaitOutcome.REACHED : WaitOutcome.ENDED);
        if (goal == Goal.STARTED && reached && attempt.nodeList() == null && !attempt.imported()) {
            // Up to Slurm 24.05 a step's start can come seconds before the job's own record.
            return verdict.notBefore(lastNews.plus(NODE_LIST_DELAY));
        }
        return requeueDue(attempt).map(verdict::notBefore).orElse(verdict);
    }

    /** Hooks tell only of tasks that have started. The last of them takes the array's own id, so more are to come. */
    private boolean lacksLeader(Collection<AwaitedRun> current) {
        return hasMembers
                && job.tasks() == null
                && job.hetOffset() == null
                && current.stream().noneMatch(attempt -> attempt.jobId() == job.id() || attempt.imported());
    }

    private boolean isReplaced(AwaitedRun gone) {
        return attempts.values().stream()
                .anyMatch(other -> other.jobId() == gone.jobId()
                        && other.cluster().equals(gone.cluster())
                        && (other.end() == null || other.end() + SLACK_SECONDS >= gone.since()));
    }

    /** A time between the id's present job and any earlier one that had it. */
    private long reusedAt(String cluster) {
        long reusedAt = Long.MIN_VALUE;
        Long lastEnd = null;
        for (AwaitedRun attempt : attempts.values().stream()
                .filter(each -> each.jobId() == job.id() && each.cluster().equals(cluster))
                .sorted(AwaitedRun.BY_AGE)
                .toList()) {
            if (lastEnd != null && attempt.since() - lastEnd > REUSE_GAP_SECONDS) {
                reusedAt = (lastEnd + attempt.since()) / 2;
            }
            lastEnd = attempt.end();
        }
        return reusedAt;
    }

    /** The awaited tasks among those that share a record. */
    private BitSet namedAmong(@Nullable String waitingTasks) {
        if (waitingTasks == null) {
            return new BitSet(0);
        }
        try {
            BitSet tasks = TaskSet.parse(waitingTasks);
            if (job.tasks() != null) {
                tasks.and(job.tasks());
            }
            return tasks;
        } catch (IllegalArgumentException cutShortBySacct) {
            return new BitSet(0);
        }
    }
}
