package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Causes;

/**
 * Runs squeue once for all who are waiting. A caller is answered only by a poll that began after they asked, so a job
 * that they have just submitted is in it. Polls run on one thread, and only while someone asks. Thread-safe.
 */
public final class SharedQueuePoll {
    private static final String NAME = "squeue-poll";
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1));
    private static final Rate MOST_POLLS = Rate.perSecond(20);

    /** Each caller of a poll puts off the next one this much, so a crowd gathers and a lone caller hardly waits. */
    private static final Duration PERIOD_PER_CALLER = Duration.ofMillis(100);

    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(1);

    /**
     * A poll that is too slow to wait for is tried again soon, since its callers load slurmctld meanwhile. While it
     * stays slow, the pause doubles, up to this many times its length.
     */
    private static final int MOST_LENGTHS_TO_RETRY = 20;

    private static final int MOST_WAITING = 20_000;

    /** With {@code --array}, squeue prints a line for each. */
    private static final int MOST_TASKS = 200_000;

    private static final Duration NAP = Duration.ofMillis(50);

    /** @param needsUnmerged whether the listing leaves the answer open, so that tasks must also be listed apart */
    public record Wish(ListingCall call, Predicate<QueueListing> needsUnmerged) {}

    /** @param unmerged the listing itself, unless the wish needed more */
    public record Seen(QueueListing listing, QueueListing unmerged) {}

    interface Source {
        QueueListing list(ListingCall call) throws IOException, InterruptedException;
    }

    private record Waiter(Wish wish, CompletableFuture<Seen> seen) {}

    /** @param expected the shorter of the last two, so that one slow answer does not send a crowd to slurmctld */
    private record Cost(Duration last, Duration expected, Instant measured) {}

    private record Running(Instant began, int callers, Duration expected) {}

    private final Source source;
    private final Clock clock;
    private final Throttle throttle;
    private final Upstream upstream;
    /** By whether the poll was of one user's jobs, which costs slurmctld far less. */
    private final Map<Boolean, Cost> costs = new HashMap<>();

    private List<Waiter> waiting = new ArrayList<>();
    /** The one user whose jobs all who wait are asking for. */
    private @Nullable Long owner;

    /** By the same key as the costs, and only while callers are being turned away. */
    private final Map<Boolean, Integer> lengthsToRetry = new HashMap<>();

    private @Nullable Running running;

    public SharedQueuePoll(SlurmCommands commands, Clock clock, Monitoring monitoring) {
        this(
                call -> call.run(commands),
                clock,
                monitoring.throttle(NAME, MOST_POLLS),
                monitoring.upstream(NAME, BACKOFF));
    }

    SharedQueuePoll(Source source, Clock clock, Throttle throttle, Upstream upstream) {
        this.source = source;
        this.clock = clock;
        this.throttle = throttle;
        this.upstream = upstream;
    }

    /** Joins the next poll. Empty if slurmctld is failing, or if the poll is not likely to be over in time. */
    public synchronized Optional<CompletableFuture<Seen>> ask(Wish wish, Duration patience) {
        if (!upstream.isUp() || waiting.size() >= MOST_WAITING) {
            return Optional.empty();
        }
        Instant now = clock.instant();
        boolean isOfOneUser = ownerWith(wish) != null;
        Cost cost = costs.get(isOfOneUser);
        if (untilNextPoll(now).plus(expected(cost)).compareTo(patience) < 0) {
            lengthsToRetry.remove(isOfOneUser);
            return Optional.of(join(wish));
        }
        boolean isIdle = running == null && waiting.isEmpty();
        int lengths = lengthsToRetry.getOrDefault(isOfOneUser, 0);
        if (isIdle && cost != null && !now.isBefore(cost.measured.plus(cost.last.multipliedBy(lengths)))) {
            lengthsToRetry.put(isOfOneUser, Math.min(2 * lengths + 1, MOST_LENGTHS_TO_RETRY));
            var unused = join(wish);
        }
        return Optional.empty();
    }

    /** Runs until interrupted. */
    public void run() throws InterruptedException {
        while (!Thread.currentThread().isInterrupted()) {
            awaitCallers();
            TimeUnit.NANOSECONDS.sleep(Comparators.min(pollIfDue(), NAP).toNanos());
        }
    }

    /** Polls if someone waits and the rest is over. Returns how much of the rest is left. */
    Duration pollIfDue() throws InterruptedException {
        List<Waiter> callers;
        Instant began = clock.instant();
        boolean isOfOneUser;
        synchronized (this) {
            if (waiting.isEmpty()) {
                return Duration.ZERO;
            }
            Duration left = throttle.tryAcquire();
            if (!left.isZero()) {
                return left;
            }
            callers = waiting;
            waiting = new ArrayList<>();
            isOfOneUser = owner != null;
            running = new Running(began, callers.size(), expected(costs.get(isOfOneUser)));
        }
        IOException outage = null;
        try {
            for (List<Waiter> alike : callers.stream()
                    .collect(groupingBy(caller -> caller.wish.call.mode(), TreeMap::new, Collectors.toList()))
                    .values()) {
                serve(alike);
            }
        } catch (IOException e) {
            outage = e;
        } finally {
            finish(callers.size(), isOfOneUser, Duration.between(began, clock.instant()), outage);
            for (Waiter caller : callers) {
                if (!caller.seen.isDone()) {
                    caller.seen.completeExceptionally(
                            outage != null ? outage : new IOException("the poll was cut short"));
                }
            }
        }
        return Duration.ZERO;
    }

    private void serve(List<Waiter> callers) throws IOException, InterruptedException {
        try {
            QueueListing listing = source.list(callFor(callers, false));
            var unsure = new ArrayList<Waiter>();
            for (Waiter caller : callers) {
                if (caller.wish.needsUnmerged.test(listing)) {
                    unsure.add(caller);
                } else {
                    caller.seen.complete(new Seen(listing, listing));
                }
            }
            if (!unsure.isEmpty()) {
                ListingCall call = callFor(unsure, true);
                requireFewTasks(listing, call.owner());
                QueueListing unmerged = source.list(call);
                unsure.forEach(caller -> caller.seen.complete(new Seen(listing, unmerged)));
            }
        } catch (ListingCall.TooLarge e) {
            callers.forEach(caller -> caller.seen.completeExceptionally(e));
        }
    }

    private static void requireFewTasks(QueueListing listing, @Nullable Long owner) throws ListingCall.TooLarge {
        long tasks = listing.jobs().stream()
                .filter(job -> job.form() == ListedJob.Form.TASKS && (owner == null || owner == job.uid()))
                .mapToLong(job -> job.taskIds().cardinality())
                .sum();
        if (tasks > MOST_TASKS) {
            throw new ListingCall.TooLarge("more than " + MOST_TASKS + " array tasks are waiting");
        }
    }

    /** Asks only for what these callers need, since squeue's time grows with every column. */
    private static ListingCall callFor(List<Waiter> callers, boolean unmerged) {
        ListingCall first = callers.get(0).wish.call;
        var columns = new TreeMap<String, Character>();
        callers.forEach(caller -> columns.putAll(caller.wish.call.columns()));
        boolean isOneOwner =
                callers.stream().allMatch(caller -> Objects.equals(caller.wish.call.owner(), first.owner()));
        return new ListingCall(first.mode(), columns, isOneOwner ? first.owner() : null, unmerged);
    }

    private synchronized void finish(int callers, boolean isOfOneUser, Duration took, @Nullable IOException outage) {
        running = null;
        if (outage != null) {
            throttle.restFor(Comparators.max(upstream.failed(Causes.of(outage)), restAfter(took, 1)));
            waiting.forEach(caller -> caller.seen.completeExceptionally(outage));
            waiting = new ArrayList<>();
            // Nobody joins during an outage, so the poll has to find its end by itself.
            var unused = join(new Wish(new ListingCall(ListingCall.Mode.BY_NAME, Map.of(), null, false), any -> false));
            return;
        }
        upstream.answered();
        Cost before = costs.get(isOfOneUser);
        costs.put(
                isOfOneUser,
                new Cost(took, Comparators.min(took, before == null ? Duration.ZERO : before.last), clock.instant()));
        throttle.restFor(restAfter(took, callers));
    }

    /**
     * Twice the poll's length for one caller, and down to half of it for many. A long rest would hand a crowd over, and
     * their own calls cost slurmctld more than the poll does.
     */
    private static Duration restAfter(Duration took, int callers) {
        Duration period = Comparators.min(PERIOD_PER_CALLER.multipliedBy(callers), LONGEST_PERIOD);
        return Comparators.max(period.minus(took), took.multipliedBy(2).dividedBy(Math.min(callers, 4)));
    }

    private Duration untilNextPoll(Instant now) {
        if (running == null) {
            return throttle.restLeft();
        }
        Duration elapsed = Duration.between(running.began, now);
        Duration whole = Comparators.max(elapsed, running.expected);
        return whole.minus(elapsed).plus(restAfter(whole, running.callers));
    }

    private static Duration expected(@Nullable Cost cost) {
        return cost == null ? Duration.ZERO : cost.expected;
    }

    private @Nullable Long ownerWith(Wish wish) {
        return waiting.isEmpty() || Objects.equals(owner, wish.call.owner()) ? wish.call.owner() : null;
    }

    private CompletableFuture<Seen> join(Wish wish) {
        var waiter = new Waiter(wish, new CompletableFuture<>());
        owner = ownerWith(wish);
        waiting.add(waiter);
        notifyAll();
        return waiter.seen;
    }

    private synchronized void awaitCallers() throws InterruptedException {
        while (waiting.isEmpty()) {
            wait();
        }
    }
}
