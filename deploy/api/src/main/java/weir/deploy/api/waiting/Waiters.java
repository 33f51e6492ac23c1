package weir.deploy.api.waiting;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.Closeable;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.Workers;
import weir.deploy.api.http.ApiException;
import weir.deploy.cli.protocol.WaitOutcome;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.streams.views.index.RunChange;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;

/**
 * Everyone who waits for a job, served by one thread that is woken by changes of the index.
 *
 * <p>A waiter is registered before its jobs are read, so a change is either in what it reads or told to it later.
 */
public final class Waiters implements Closeable {
    private static final Duration HEARTBEAT = Duration.ofSeconds(30);

    private static final long MOST_BYTES = 192 * Size.MIB;
    /** A list can name one large array thousands of times, and all waiters share the thread that reads it. */
    private static final long MOST_EXAMINED = 2_000_000;

    private static final Logger log = LoggerFactory.getLogger(Waiters.class);

    private final RunIndex index;
    private final SlurmChecks checks;
    private final Clock clock;
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
            1,
            new ThreadFactoryBuilder()
                    .setNameFormat("weir-waiters")
                    .setDaemon(true)
                    .build(),
            new ThreadPoolExecutor.DiscardPolicy());
    /** The index's thread reads only the keys. */
    private final Map<Long, Set<Waiter>> byJobId = new ConcurrentHashMap<>();

    private final Set<Waiter> all = ConcurrentHashMap.newKeySet();

    private final AtomicLong heldBytes = new AtomicLong();
    private final long mostBytes;
    private final long mostExamined;

    public Waiters(RunIndex index, SlurmChecks checks, Clock clock) {
        this(index, checks, clock, MOST_BYTES, MOST_EXAMINED);
    }

    Waiters(RunIndex index, SlurmChecks checks, Clock clock, long mostBytes, long mostExamined) {
        this.mostExamined = mostExamined;
        this.checks = checks;
        this.mostBytes = mostBytes;
        this.index = index;
        this.clock = clock;
        thread.setRemoveOnCancelPolicy(true);
        var unused = thread.scheduleWithFixedDelay(
                () -> all.forEach(waiter -> waiter.guarded(waiter.listener::idle)),
                HEARTBEAT.toMillis(),
                HEARTBEAT.toMillis(),
                MILLISECONDS);
    }

    public void showIn(Monitoring monitoring) {
        monitoring.status("waiters", this::count);
        monitoring.gauge("weir_waiters", "Clients that are waiting for jobs.", this::count);
    }

    public void start(Workers workers) {
        checks.start(workers);
    }

    int count() {
        return all.size();
    }

    void requireRoom(List<JobRef> jobs) {
        if (heldBytes.get() + bytesOf(jobs) > mostBytes) {
            throw full();
        }
    }

    private static long bytesOf(List<JobRef> jobs) {
        return jobs.stream().mapToLong(JobRef::heldBytes).sum();
    }

    private ApiException full() {
        return ApiException.unavailable(
                "the waiters have reached their limit of " + Size.readable(mostBytes) + " of memory; try again later");
    }

    /** Arrays grow while they are awaited, so the limit cannot be kept by refusing newcomers alone. */
    private void shed() {
        while (heldBytes.get() > mostBytes && !all.isEmpty()) {
            Waiter largest = Collections.max(all, Comparator.comparingLong(waiter -> waiter.bytes));
            boolean tooLargeAlone = largest.bytes > mostBytes * 0.9;
            largest.refuse(
                    tooLargeAlone
                            ? ApiException.badRequest("this wait alone would use up the waiters' limit of "
                                    + Size.readable(mostBytes) + " of memory; wait for fewer tasks at a time")
                            : full());
        }
    }

    /**
     * Starts waiting.
     *
     * @param over completing it ends the wait early; it is failed if the wait cannot go on
     */
    void add(Wait wait, Wait.Listener listener, CompletableFuture<?> over) {
        var waiter = new Waiter(wait, listener, over);
        heldBytes.addAndGet(waiter.bytes);
        all.add(waiter);
        thread.execute(() -> waiter.guarded(waiter::begin));
        var unused = over.whenComplete((result, failure) -> thread.execute(waiter::leave));
    }

    public void hear(List<RunChange> changes) {
        List<RunChange> awaited = changes.stream()
                .filter(change -> idsOf(change).stream().anyMatch(byJobId::containsKey))
                .toList();
        if (!awaited.isEmpty()) {
            thread.execute(() -> deliver(awaited));
        }
    }

    private void deliver(List<RunChange> changes) {
        var touched = new LinkedHashSet<Waiter>();
        // A waiter that began since may have read something newer than these changes.
        var fresh = new HashMap<String, Optional<Run>>();
        for (RunChange change : changes) {
            for (long id : idsOf(change)) {
                for (Waiter waiter : List.copyOf(byJobId.getOrDefault(id, Set.of()))) {
                    waiter.guarded(() -> waiter.hear(
                            id,
                            change.runKey(),
                            fresh.computeIfAbsent(change.runKey(), index::run).orElse(null)));
                    touched.add(waiter);
                }
            }
        }
        touched.forEach(waiter -> waiter.guarded(waiter::judge));
    }

    private static Set<Long> idsOf(RunChange change) {
        Run run = change.after() != null ? change.after() : change.before();
        if (run == null) {
            return Set.of();
        }
        return Runs.leader(run) == run.getJobId() ? Set.of(run.getJobId()) : Set.of(run.getJobId(), Runs.leader(run));
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    /** Changed only on the thread. */
    private final class Waiter {
        private final Wait wait;
        private final Wait.Listener listener;
        private final CompletableFuture<?> over;
        private final Instant began = clock.instant();
        private final Instant deadline;
        private final List<WaitProgress> jobs = new ArrayList<>();
        private final Map<Long, List<WaitProgress>> jobsById = new HashMap<>();
        private final Map<Long, String> told = new HashMap<>();
        private @Nullable Future<?> alarm;
        private long bytes;
        private long examined;
        private boolean left;

        /** By job, the check that is under way. */
        private final Map<WaitProgress, SlurmChecks.Check> checking = new HashMap<>();

        private SlurmChecks.@Nullable Check catchingUp;
        private boolean caughtUp;
        private boolean willJudge;

        Waiter(Wait wait, Wait.Listener listener, CompletableFuture<?> over) {
            this.wait = wait;
            this.listener = listener;
            this.over = over;
            bytes = bytesOf(wait.jobs());
            deadline = wait.timeout() == null ? Instant.MAX : began.plus(wait.timeout());
        }

        void guarded(Runnable step) {
            try {
                if (!left) {
                    step.run();
                }
            } catch (RuntimeException e) {
                log.warn("The wait for {} failed", wait.jobs(), e);
                leave();
                over.completeExceptionally(e);
            }
        }

        void begin() {
            for (JobRef job : wait.jobs()) {
                var progress = new WaitProgress(job, wait.goal(), wait.graces(), clock.instant());
                jobs.add(progress);
                jobsById.computeIfAbsent(job.id(), id -> new ArrayList<>()).add(progress);
                byJobId.computeIfAbsent(job.id(), id -> new LinkedHashSet<>()).add(this);
                grow(progress.heldBytes() - job.heldBytes());
                RunScan runs = index.query(RunQuery.of(List.of(job)).where(wait.counts()));
                while (!left && runs.hasNext()) {
                    hear(progress, runs.next());
                }
                examined += runs.examined();
                if (job.tasks() != null) { // A task that still waits is only in the array's shared record.
                    index.forEachAttempt(job.id(), run -> {
                        examined++;
                        if (wait.counts().test(run)) {
                            hear(progress, run);
                        }
                    });
                }
                if (!left && examined > mostExamined) {
                    refuse(ApiException.badRequest("this wait reads more than the limit of " + mostExamined
                            + " index entries; name each array once, as in 7_[1-300,900-1200]"));
                }
                if (left) {
                    return;
                }
            }
            // This sends a stream's status, which until now could have been a refusal.
            listener.idle();
            judge();
        }

        private void hear(WaitProgress progress, Run run) {
            change(progress, () -> progress.hear(run, clock.instant()));
        }

        private void change(WaitProgress progress, Runnable change) {
            if (!left) {
                long before = progress.heldBytes();
                change.run();
                grow(progress.heldBytes() - before);
            }
        }

        void refuse(ApiException reason) {
            leave();
            if (!over.isDone()) {
                listener.refused(reason);
            }
        }

        private void grow(long more) {
            bytes += more;
            heldBytes.addAndGet(more);
            shed();
        }

        void hear(long id, String runKey, @Nullable Run run) {
            for (WaitProgress progress : jobsById.getOrDefault(id, List.of())) {
                if (run != null && wait.counts().test(run)) {
                    hear(progress, run);
                } else {
                    change(progress, () -> progress.forget(runKey, clock.instant()));
                }
            }
        }

        void judge() {
            Instant now = clock.instant();
            var attempts = new LinkedHashSet<AwaitedRun>();
            var unknown = new ArrayList<String>();
            WaitVerdict whole = WaitVerdict.certainly(WaitOutcome.REACHED);
            Instant giveUp = deadline;
            Instant nextCheck = Instant.MAX;
            boolean canAsk = checks.canAskSlurm();
            for (WaitProgress progress : jobs) {
                attempts.addAll(progress.current());
                WaitVerdict verdict = progress.verdict();
                Instant check = canAsk && !verdict.equals(WaitVerdict.NOT_YET) ? progress.nextCheck() : Instant.MAX;
                if (!check.equals(Instant.MAX)) {
                    verdict = progress.verdictUntilChecked();
                    if (check.isAfter(now)) {
                        nextCheck = Comparators.min(nextCheck, check);
                    } else {
                        check(progress, now);
                    }
                }
                whole = whole.and(verdict);
                if (verdict.outcome() == WaitOutcome.UNKNOWN) {
                    // A mistyped id is reported without waiting for the other jobs.
                    unknown.add(progress.job().text());
                    giveUp = Comparators.min(giveUp, verdict.from());
                }
            }
            attempts.forEach(this::tell);
            Instant due = Comparators.min(whole.from(), giveUp);
            if (!due.isAfter(now) && deadline.isAfter(now) && awaitsIndex(whole.outcome())) {
                due = deadline;
            }
            caughtUp = false;
            cancelAlarm();
            Instant wake = Comparators.min(due, nextCheck);
            if (!due.isAfter(now)) {
                leave();
                WaitOutcome outcome =
                        whole.from().isAfter(now) ? whole.outcome().worse(WaitOutcome.TIMEOUT) : whole.outcome();
                listener.done(new Wait.Result(outcome, List.copyOf(attempts), unknown));
            } else if (!wake.equals(Instant.MAX)) {
                alarm = thread.schedule(
                        () -> guarded(this::judge), Duration.between(now, wake).toMillis() + 1, MILLISECONDS);
            }
        }

        private void check(WaitProgress progress, Instant now) {
            if (!checking.containsKey(progress)) {
                checking.put(progress, newCheck(progress.job().id(), check -> {
                    if (!progress.nextCheck().isAfter(now)) {
                        if (checks.passOn(check)) {
                            return;
                        }
                        progress.checked(now);
                    }
                    checking.remove(progress);
                }));
            }
        }

        /** Runs travel in different partitions, so a failed task, or a job's next run, may still be behind all the rest. */
        private boolean awaitsIndex(WaitOutcome outcome) {
            Predicate<WaitProgress> mayChange = switch (outcome) {
                case REACHED -> WaitProgress::isGroup;
                case ENDED -> WaitProgress::mayBeRequeued;
                default -> progress -> false;
            };
            if (caughtUp || jobs.stream().noneMatch(mayChange)) {
                return false;
            }
            if (catchingUp == null) {
                catchingUp = newCheck(0, check -> {
                    catchingUp = null;
                    caughtUp = true;
                });
            }
            return true;
        }

        /** What the stage found is delivered first, since it was queued on the thread earlier. */
        private SlurmChecks.Check newCheck(long jobId, Consumer<SlurmChecks.Check> afterStage) {
            var begun = new SlurmChecks.Check(
                    jobId,
                    check -> thread.execute(() -> guarded(() -> {
                        afterStage.accept(check);
                        judgeSoon();
                    })));
            checks.begin(begun);
            return begun;
        }

        /** Once for all the checks that end together. */
        private void judgeSoon() {
            if (!willJudge) {
                willJudge = true;
                thread.execute(() -> {
                    willJudge = false;
                    guarded(this::judge);
                });
            }
        }

        private void tell(AwaitedRun attempt) {
            String summary = attempt.summary();
            if (!summary.equals(told.put(attempt.jobId(), summary))) {
                listener.changed(attempt);
            }
        }

        void leave() {
            left = true;
            checking.values().forEach(checks::drop);
            if (catchingUp != null) {
                checks.drop(catchingUp);
            }
            heldBytes.addAndGet(-bytes);
            bytes = 0;
            all.remove(this);
            cancelAlarm();
            for (long id : jobsById.keySet()) {
                byJobId.computeIfPresent(
                        id, (key, waiters) -> waiters.remove(this) && waiters.isEmpty() ? null : waiters);
            }
            // A task that is still queued may keep this waiter for a while.
            checking.clear();
            jobs.clear();
            jobsById.clear();
            told.clear();
        }

        private void cancelAlarm() {
            if (alarm != null) {
                alarm.cancel(false);
            }
        }
    }
}
