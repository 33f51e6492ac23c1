package weir.deploy.server.demo.madeup;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import weir.deploy.server.demo.madeup.MadeUpJob.Fate;
import weir.schemas.slurm.JobState;

/**
 * Makes up what happens on a small cluster: jobs come, wait for room, run and end, and one node keeps failing. Counted
 * from the demo's start, the story is always the same. Thread-safe.
 */
final class MadeUpScheduler {
    static final String CLUSTER = "made-up";
    static final Duration HISTORY = Duration.ofDays(14);
    static final String FAILING_NODE = "c02";
    static final String FAILURE = "Memory errors in DIMM 3";
    static final String HELD = "JobHeldUser";

    private static final long FIRST_ID = 100_001;
    private static final long MINUTE = 60;
    private static final long HOUR = 60 * MINUTE;
    private static final long BETWEEN_OUTAGES = 50 * HOUR;
    private static final long OUTAGE = 5 * HOUR;

    /** A user who has so many jobs of a kind waiting submits no more, which bounds the queue. */
    private static final int MOST_WAITING = 6;

    /** @param end 0 while it lasts */
    record Outage(long start, long end) {}

    private record Happening(long time, long number, Runnable action) {}

    private final Random random = new Random(1);
    private final PriorityQueue<Happening> future =
            new PriorityQueue<>(Comparator.comparingLong(Happening::time).thenComparingLong(Happening::number));
    private final List<MadeUpJob> jobs = new ArrayList<>();
    private final SortedMap<Long, MadeUpJob> unfinished = new TreeMap<>();
    private final List<Outage> outages = new ArrayList<>();
    private long happenings;
    private long now;

    MadeUpScheduler(JobKind.Owner visitor, long began) {
        long first = began - HISTORY.toSeconds();
        JobKind.daily(visitor).forEach(kind -> at(first, () -> submitForEver(kind)));
        at(began - 10 * MINUTE, () -> submitForEver(JobKind.workflow()));
        // Whatever the dice say, the visitor finds jobs of their own waiting, a GPU idle and the node down.
        JobKind training = JobKind.training(visitor);
        at(began - 3 * HOUR, () -> submit(training, HELD));
        at(began - 2 * HOUR, () -> submit(JobKind.notebook(), "None"));
        for (int job = 0; job < MOST_WAITING; job++) {
            at(began - 20 * MINUTE + job, () -> submit(training, "None"));
        }
        at(first + Math.floorMod(began - 40 * MINUTE - first, BETWEEN_OUTAGES), this::failNode);
        advanceTo(began);
    }

    synchronized void advanceTo(long time) {
        while (future.element().time() <= time) {
            Happening next = future.remove();
            now = next.time();
            next.action().run();
            startWhatFits();
        }
        now = Math.max(now, time);
    }

    synchronized long now() {
        return now;
    }

    /** In the order of their ids. */
    synchronized List<MadeUpJob> jobs(Predicate<MadeUpJob> wanted) {
        return jobs.stream().filter(wanted).toList();
    }

    synchronized Optional<MadeUpJob> job(long id) {
        return id >= FIRST_ID && id - FIRST_ID < jobs.size()
                ? Optional.of(jobs.get((int) (id - FIRST_ID)))
                : Optional.empty();
    }

    synchronized List<Outage> outages() {
        return List.copyOf(outages);
    }

    synchronized Optional<Outage> outageOf(String node) {
        return outages.isEmpty() || !node.equals(FAILING_NODE)
                ? Optional.empty()
                : Optional.of(outages.get(outages.size() - 1)).filter(outage -> outage.end() == 0);
    }

    private void at(long time, Runnable action) {
        future.add(new Happening(time, happenings++, action));
    }

    private void submitForEver(JobKind kind) {
        if (unfinished.values().stream()
                        .filter(job -> job.kind().equals(kind) && !job.isRunning())
                        .count()
                < MOST_WAITING) {
            submit(kind, "None");
        }
        at(now + 1 + (long) (random.nextExponential() * kind.every().toSeconds()), () -> submitForEver(kind));
    }

    private void submit(JobKind kind, String reason) {
        var job =
                new MadeUpJob(FIRST_ID + jobs.size(), kind, fate(kind), now, 0, 0, JobState.PENDING, reason, List.of());
        jobs.add(job);
        update(job);
    }

    private Fate fate(JobKind kind) {
        long limit = kind.request().limit().toSeconds();
        long seconds = (long) (kind.usual().toSeconds() * random.nextDouble(0.6, 1.3));
        double luck = random.nextDouble(0.9, 1.03);
        return switch (random.nextInt(10) == 0 ? kind.failure() : JobState.COMPLETED) {
            case TIMEOUT -> new Fate(limit, JobState.TIMEOUT, "0:0", luck);
            case OUT_OF_MEMORY -> new Fate(seconds / 2, JobState.OUT_OF_MEMORY, "0:125", luck);
            case CANCELLED -> new Fate(seconds / 2, JobState.CANCELLED, "0:0", luck);
            case FAILED -> new Fate(seconds / 4, JobState.FAILED, "1:0", luck);
            default -> new Fate(seconds, JobState.COMPLETED, "0:0", luck);
        };
    }

    /** The oldest first, and any later one that fits. */
    private void startWhatFits() {
        var full = new HashSet<String>();
        for (MadeUpJob job : List.copyOf(unfinished.values())) {
            if (job.isRunning() || job.reason().equals(HELD)) {
                continue;
            }
            JobKind.Request request = job.kind().request();
            List<MadeUpJob> holding = List.copyOf(unfinished.values());
            List<String> free = MadeUpNode.ALL.stream()
                    .filter(node -> outageOf(node.name()).isEmpty() && node.fits(request, holding))
                    .map(MadeUpNode::name)
                    .limit(request.nodes())
                    .toList();
            if (free.size() == request.nodes()) {
                start(job, free);
            } else {
                update(job.waitingFor(full.add(request.partition()) ? "Resources" : "Priority"));
            }
        }
    }

    private void start(MadeUpJob job, List<String> nodes) {
        // Bad memory ends a program with a bus error, which the shell reports as 135.
        Fate fate = nodes.contains(FAILING_NODE) && random.nextInt(4) == 0
                ? new Fate(
                        job.fate().seconds() / 3,
                        JobState.FAILED,
                        "135:0",
                        job.fate().luck())
                : job.fate();
        update(job.started(now, nodes, fate));
        at(now + Math.max(1, fate.seconds()), () -> end(running -> running.id() == job.id(), fate.state()));
    }

    private void failNode() {
        var outage = new Outage(now, 0);
        outages.add(outage);
        end(job -> job.nodes().contains(FAILING_NODE), JobState.NODE_FAIL);
        at(now + OUTAGE, () -> outages.set(outages.size() - 1, new Outage(outage.start(), now)));
        at(now + BETWEEN_OUTAGES, this::failNode);
    }

    private void end(Predicate<MadeUpJob> which, JobState state) {
        unfinished.values().stream().filter(which).toList().forEach(job -> update(job.ended(now, state)));
    }

    private void update(MadeUpJob job) {
        jobs.set((int) (job.id() - FIRST_ID), job);
        if (job.end() == 0) {
            unfinished.put(job.id(), job);
        } else {
            unfinished.remove(job.id());
        }
    }
}
