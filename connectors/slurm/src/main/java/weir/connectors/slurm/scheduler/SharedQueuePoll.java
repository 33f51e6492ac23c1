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

    private static final Duration SHORTEST_PERIOD = Duration.ofMillis(100);
    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(1);

    private static final int MOST_WAITING = 20_000;

    /** With {@code --array}, squeue prints a line for each. */
    private static final int MOST_TASKS = 200_000;

    private static final Duration NAP = Duration.ofMillis(50);

    /** @param needsUnmerged whether the listing leaves the answer open, so that tasks must also be listed apart */
    public record Request(ListingCall call, Predicate<QueueListing> needsUnmerged) {}

    /** @param unmerged the listing itself, unless the request needed more */
    public record Listings(QueueListing listing, QueueListing unmerged) {}

    interface Source {
        QueueListing list(ListingCall call) throws IOException, InterruptedException;
    }

    private record Waiter(Request request, CompletableFuture<Listings> listings) {}

    /**
     * @param expected the shorter of the last two, so that one slow answer does not send a crowd to slurmctld
     * @param slowInRow how many of the latest polls outlasted the longest period
     */
    private record Cost(Duration last, Duration expected, int slowInRow, Instant measured) {
        static final Cost UNKNOWN = new Cost(Duration.ZERO, Duration.ZERO, 0, Instant.EPOCH);

        Cost after(Duration took, Instant now) {
            return new Cost(
                    took, Comparators.min(took, last), took.compareTo(LONGEST_PERIOD) > 0 ? slowInRow + 1 : 0, now);
        }
    }

    /** @param callers of this poll or the one before, whichever had more, since programs call in bursts */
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

    private @Nullable Running running;
    private int lastCallers;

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
    public synchronized Optional<CompletableFuture<Listings>> ask(Request request, Duration patience) {
        if (!upstream.isUp() || waiting.size() >= MOST_WAITING) {
            return Optional.empty();
        }
        Instant now = clock.instant();
        Cost cost = cost(ownerWith(request) != null);
        if (untilNextPoll(now).plus(cost.expected).compareTo(patience) < 0) {
            return Optional.of(join(request));
        }
        // Only a poll can show that polls are quick again, so now and then one runs for which nobody waits.
        if (running == null && waiting.isEmpty() && !now.isBefore(cost.measured.plus(BACKOFF.delay(cost.slowInRow)))) {
            var unused = join(request);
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
        int mostCallers;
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
            mostCallers = Math.max(callers.size(), lastCallers);
            lastCallers = callers.size();
            running = new Running(began, mostCallers, cost(isOfOneUser).expected);
        }
        IOException outage = null;
        try {
            for (List<Waiter> alike : callers.stream()
                    .collect(groupingBy(caller -> caller.request.call.mode(), TreeMap::new, Collectors.toList()))
                    .values()) {
                serve(alike);
            }
        } catch (IOException e) {
            outage = e;
        } finally {
            finish(mostCallers, isOfOneUser, Duration.between(began, clock.instant()), outage);
            for (Waiter caller : callers) {
                if (!caller.listings.isDone()) {
                    caller.listings.completeExceptionally(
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
                if (caller.request.needsUnmerged.test(listing)) {
                    unsure.add(caller);
                } else {
                    caller.listings.complete(new Listings(listing, listing));
                }
            }
            if (!unsure.isEmpty()) {
                ListingCall call = callFor(unsure, true);
                requireFewTasks(listing, call.owner());
                QueueListing unmerged = source.list(call);
                unsure.forEach(caller -> caller.listings.complete(new Listings(listing, unmerged)));
            }
        } catch (ListingCall.TooLarge e) {
            callers.forEach(caller -> caller.listings.completeExceptionally(e));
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
        ListingCall first = callers.get(0).request.call;
        var columns = new TreeMap<String, Character>();
        callers.forEach(caller -> columns.putAll(caller.request.call.columns()));
        boolean isOneOwner =
                callers.stream().allMatch(caller -> Objects.equals(caller.request.call.owner(), first.owner()));
        return new ListingCall(first.mode(), columns, isOneOwner ? first.owner() : null, unmerged);
    }

    private synchronized void finish(int callers, boolean isOfOneUser, Duration took, @Nullable IOException outage) {
        running = null;
        if (outage != null) {
            throttle.restFor(Comparators.max(upstream.failed(Causes.of(outage)), restAfter(took, took, 1)));
            waiting.forEach(caller -> caller.listings.completeExceptionally(outage));
            waiting = new ArrayList<>();
            // Nobody joins during an outage, so the poll has to find its end by itself.
            var unused =
                    join(new Request(new ListingCall(ListingCall.Mode.BY_NAME, Map.of(), null, false), any -> false));
            return;
        }
        upstream.answered();
        Cost cost = cost(isOfOneUser).after(took, clock.instant());
        costs.put(isOfOneUser, cost);
        throttle.restFor(restAfter(took, cost.expected, callers));
    }

    /**
     * The period grows steeply with the callers, so that a few a second already share polls and a lone one hardly waits.
     * The rest is at least twice a poll's expected length for one caller, and down to half of it for many. A longer one
     * would hand callers over, and their own calls cost slurmctld more than the poll does.
     */
    private static Duration restAfter(Duration took, Duration expected, int callers) {
        Duration period = Comparators.min(SHORTEST_PERIOD.multipliedBy((long) callers * callers), LONGEST_PERIOD);
        return Comparators.max(period.minus(took), expected.multipliedBy(2).dividedBy(Math.min(callers, 4)));
    }

    private Duration untilNextPoll(Instant now) {
        if (running == null) {
            return throttle.restLeft();
        }
        Duration elapsed = Duration.between(running.began, now);
        // A poll that is overdue is taken to need as long again, so that callers do not queue behind one that hangs.
        Duration left = running.expected.minus(elapsed).abs();
        return left.plus(restAfter(elapsed.plus(left), running.expected, running.callers));
    }

    private Cost cost(boolean isOfOneUser) {
        return costs.getOrDefault(isOfOneUser, Cost.UNKNOWN);
    }

    private @Nullable Long ownerWith(Request request) {
        return waiting.isEmpty() || Objects.equals(owner, request.call.owner()) ? request.call.owner() : null;
    }

    private CompletableFuture<Listings> join(Request request) {
        var waiter = new Waiter(request, new CompletableFuture<>());
        owner = ownerWith(request);
        waiting.add(waiter);
        notifyAll();
        return waiter.listings;
    }

    private synchronized void awaitCallers() throws InterruptedException {
        while (waiting.isEmpty()) {
            wait();
        }
    }
}
