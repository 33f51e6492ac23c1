package weir.streams.views.index;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.serde.StateSerde;
import weir.schemas.slurm.JobState;

/**
 * The answer to a query, in sacct's order. It is read a page at a time and holds nothing of the store in between, so a
 * slow reader costs one page of memory, and it needs no closing. For one thread.
 */
public final class RunScan implements Iterator<Run> {
    private static final int PAGE = 256;
    /** A page also ends when its runs take this much of the heap, for each place that it may have. */
    private static final int BYTES_PER_PLACE = 512;

    private static final int BYTES_PER_RANGE = 200;
    private static final StateSerde<Run> RUNS = StateSerde.of(Run.class);

    /** Where the merge stands in one list. */
    private static final class Head {
        final RocksIterator entries;
        final int nameLength;
        byte[] place = {};

        Head(RocksIterator entries, int nameLength) {
            this.entries = entries;
            this.nameLength = nameLength;
        }
    }

    private final RocksStore store;
    private final RunQuery query;
    private final JobList named;
    private final List<IndexLists.Range> ranges;
    private final Queue<Run> page = new ArrayDeque<>();
    private byte @Nullable [] resume;
    private Predicate<Run> kept = run -> true;
    private UnaryOperator<Run> seen = run -> run;
    private boolean exhausted;
    private long examined;
    private long pageBytes;

    RunScan(RocksStore store, RunQuery query) {
        this.store = store;
        this.query = query;
        named = new JobList(query.jobs());
        ranges = IndexLists.ranges(query);
    }

    /** Names a run's place in any answer, for {@link #after}. */
    public static String bookmark(Run run) {
        return HexFormat.of().formatHex(IndexKeys.place(run, RunTimes.of(run).since()));
    }

    /** Leaves out everything up to and including the bookmarked run. Call it before reading. */
    public RunScan after(String bookmark) {
        try {
            resume = justAfter(HexFormat.of().parseHex(bookmark));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("\"" + bookmark + "\" did not come from an earlier answer", e);
        }
        return this;
    }

    /** Drops runs after the latest of each id has been chosen, so that a dropped run still hides earlier ones. */
    public RunScan keeping(Predicate<Run> condition) {
        kept = condition;
        return this;
    }

    /** Changes each run that is read, before the query judges it. Its place in the index stays. */
    public RunScan seeing(UnaryOperator<Run> change) {
        seen = change;
        return this;
    }

    /** How many entries of the store were read so far: list entries, runs and steps. */
    public long examined() {
        return examined;
    }

    public Stream<Run> stream() {
        return StreamSupport.stream(Spliterators.spliteratorUnknownSize(this, Spliterator.ORDERED), false);
    }

    /** A run's steps in sacct's order, counted with this scan. */
    public EncodedSteps steps(Run run) {
        var steps = store.read(view -> new EncodedSteps(view, run.getRunKey()));
        examined += steps.size();
        return steps;
    }

    /** About how much of the heap the scan keeps until it reads its next page. */
    public long heldBytes() {
        return pageBytes + (long) BYTES_PER_RANGE * ranges.size();
    }

    /** Reads a page at most, and returns whether {@link #hasNext} can now answer without reading more. */
    public boolean prepare() {
        if (page.isEmpty() && !exhausted) {
            pageBytes = 0;
            exhausted = store.read(this::readPage);
        }
        return exhausted || !page.isEmpty();
    }

    @Override
    public boolean hasNext() {
        while (page.isEmpty() && !exhausted) {
            prepare();
        }
        return !page.isEmpty();
    }

    @Override
    public Run next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        return page.remove();
    }

    /** Returns whether the lists are used up. */
    private boolean readPage(RocksStore.View view) throws RocksDBException {
        var heads = new PriorityQueue<Head>((a, b) -> Arrays.compareUnsigned(a.place, b.place));
        for (var range : ranges) {
            byte[] from = IndexKeys.join(range.list(), IndexKeys.later(IndexKeys.number(range.from()), resume));
            byte[] until = IndexKeys.beyond(IndexKeys.join(range.list(), IndexKeys.number(range.to())));
            if (Arrays.compareUnsigned(from, until) < 0) {
                enqueue(new Head(view.range(from, until), range.list().length), heads);
            }
        }
        // Each page opens every list anew, so with many lists the pages are longer.
        int places = Math.max(PAGE, ranges.size());
        for (int seen = 0; seen < places && pageBytes < (long) BYTES_PER_PLACE * places && !heads.isEmpty(); seen++) {
            byte[] place = heads.element().place;
            if (IndexKeys.number(heads.element().entries.value())
                    >= query.window().start()) {
                consider(view, IndexKeys.runKeyAt(place));
            }
            while (!heads.isEmpty() && Arrays.equals(heads.element().place, place)) {
                Head head = heads.remove();
                head.entries.next();
                enqueue(head, heads);
            }
            resume = justAfter(place);
        }
        return heads.isEmpty();
    }

    private void enqueue(Head head, Queue<Head> heads) throws RocksDBException {
        if (head.entries.isValid()) {
            examined++;
            byte[] key = head.entries.key();
            head.place = Arrays.copyOfRange(key, head.nameLength, key.length);
            heads.add(head);
        } else {
            head.entries.status();
        }
    }

    private void consider(RocksStore.View view, String runKey) throws RocksDBException {
        byte[] stored = view.get(IndexKeys.run(runKey));
        examined++;
        if (stored != null) {
            Run run = seen.apply(RUNS.decode(stored));
            if (query.matches(run, named) && kept.test(run) && (query.duplicates() || !isSuperseded(view, run))) {
                page.add(run);
                pageBytes += RunSize.of(run);
            }
        }
    }

    /** sacct shows the latest of a job id's runs that match, and the earlier parts of a resized one. */
    private boolean isSuperseded(RocksStore.View view, Run run) throws RocksDBException {
        if (Runs.state(run) == JobState.RESIZING) {
            return false;
        }
        long leader = Runs.leader(run);
        return hasLater(view, run, run.getJobId(), later -> true)
                // When ids wrap, a new job takes the id from the whole of an old array.
                || (leader != run.getJobId()
                        && !query.jobs().isEmpty()
                        && hasLater(view, run, leader, later -> Runs.leader(later) != leader || isPlain(later)));
    }

    private static boolean isPlain(Run run) {
        return run.getArrayJobId() == null && run.getHetJobId() == null;
    }

    private boolean hasLater(RocksStore.View view, Run run, long jobId, Predicate<Run> condition)
            throws RocksDBException {
        // A scrontab entry gives one id thousands of runs, so stop at the first that settles the matter.
        RocksIterator entries = view.range(
                IndexKeys.runsSince(
                        jobId, run.getCluster(), RunKey.parse(run.getRunKey()).time()),
                IndexKeys.beyond(IndexKeys.runs(jobId, run.getCluster())));
        for (; entries.isValid(); entries.next()) {
            examined++;
            if (!Arrays.equals(entries.key(), IndexKeys.run(run.getRunKey()))) {
                Run other = seen.apply(RUNS.decode(entries.value()));
                if (Runs.BY_AGE.compare(other, run) > 0 && query.matches(other, named) && condition.test(other)) {
                    return true;
                }
            }
        }
        entries.status();
        return false;
    }

    private static byte[] justAfter(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }
}
