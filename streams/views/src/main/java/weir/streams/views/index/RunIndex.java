package weir.streams.views.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.serde.StateSerde;

/**
 * The topics {@code jobs} and {@code steps} on disk, arranged so that a query costs what it returns.
 *
 * <p>Thread-safe. Offsets are stored in the same write as the data, so after a crash the index
 * goes on from exactly what it holds. A provisional run and the identified run that replaces it travel in different
 * partitions, so for a moment a reader may see both or neither.
 */
public final class RunIndex implements AutoCloseable {
    private static final StateSerde<Run> RUNS = StateSerde.of(Run.class);
    private static final StateSerde<Step> STEPS = StateSerde.of(Step.class);
    private static final int EXPIRY_PAGE = 1000;
    private static final byte[] ORIGIN = IndexKeys.mark("origin");
    private static final byte[] JOBS_OFFSETS = IndexKeys.mark("jobs");
    private static final byte[] STEPS_OFFSETS = IndexKeys.mark("steps");

    private final List<Consumer<List<RunChange>>> listeners = new CopyOnWriteArrayList<>();

    private final RocksStore store;
    private final byte[] origin;

    private volatile Offsets offsets;

    /** @param origin identifies the topics; an index made from others, or by another layout, is emptied */
    public RunIndex(Path directory, String origin) {
        store = new RocksStore(directory);
        this.origin = (IndexKeys.LAYOUT + " " + origin).getBytes(UTF_8);
        offsets = store.read(view -> new Offsets(decode(view.get(JOBS_OFFSETS)), decode(view.get(STEPS_OFFSETS))));
        if (!store.read(view -> Arrays.equals(view.get(ORIGIN), this.origin))) {
            clear();
        }
    }

    public Optional<Run> run(String runKey) {
        return store.read(
                view -> Optional.ofNullable(view.get(IndexKeys.run(runKey))).map(RUNS::decode));
    }

    /** The attempts of one raw job id in every cluster, oldest first. */
    public List<Run> attempts(long jobId) {
        var runs = new ArrayList<Run>();
        forEachAttempt(jobId, runs::add);
        runs.sort(Runs.BY_AGE);
        return runs;
    }

    /** Hands them over one at a time, by cluster and then by age, since a scrontab entry can have very many. */
    public void forEachAttempt(long jobId, Consumer<Run> action) {
        store.read(view -> {
            RocksIterator entries = view.range(IndexKeys.runs(jobId), IndexKeys.beyond(IndexKeys.runs(jobId)));
            for (; entries.isValid(); entries.next()) {
                action.accept(RUNS.decode(entries.value()));
            }
            entries.status();
            return true;
        });
    }

    /** The last attempts of a job id whose keys have this time or an earlier one, the latest first. */
    public List<Run> attemptsUntil(String cluster, long jobId, long time, int most) {
        byte[] first = IndexKeys.runs(jobId, cluster);
        return store.read(view -> {
            var runs = new ArrayList<Run>();
            RocksIterator entries = view.range(first, IndexKeys.beyond(IndexKeys.runsSince(jobId, cluster, time)));
            if (entries.isValid()) {
                entries.seekToLast();
            }
            for (;
                    runs.size() < most && entries.isValid() && Arrays.compareUnsigned(entries.key(), first) >= 0;
                    entries.prev()) {
                runs.add(RUNS.decode(entries.value()));
            }
            entries.status();
            return runs;
        });
    }

    /** Every run that the id names, in every cluster, oldest first. A bare id names a whole array. */
    public List<Run> runs(JobRef job) {
        return query(RunQuery.of(List.of(job))).stream().toList();
    }

    /** In sacct's order. */
    public List<Step> steps(String runKey) {
        return store.read(view -> new EncodedSteps(view, runKey));
    }

    public RunScan query(RunQuery query) {
        return new RunScan(store, query);
    }

    /** The runs that have not ended, eligible or not. */
    public RunScan unfinished(Predicate<Run> wanted) {
        // Only a run without an end reaches into the far future.
        return query(RunQuery.during(new TimeRange(Long.MAX_VALUE / 2, Long.MAX_VALUE))
                .withIneligible()
                .where(run -> !Runs.ended(run) && wanted.test(run)));
    }

    /** The listener runs on the writing thread once the changes can be read, and must not block. */
    public Closeable listen(Consumer<List<RunChange>> listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    public Offsets offsets() {
        return offsets;
    }

    /** Stores the latest record of each key, and the offsets that follow them. */
    public synchronized void applyRuns(Map<String, IndexUpdate<Run>> runs, Map<Integer, Long> next) {
        var changes = new ArrayList<RunChange>();
        store.write((batch, before) -> {
            var held = before.getAll(runs.keySet().stream().map(IndexKeys::run).toList())
                    .iterator();
            for (var run : runs.entrySet()) {
                byte[] stored = held.next();
                var change = new RunChange(
                        run.getKey(),
                        stored == null ? null : RUNS.decode(stored),
                        run.getValue().value());
                write(change, batch);
                putOrDelete(
                        batch,
                        IndexKeys.heard(run.getKey()),
                        change.after() == null
                                ? null
                                : IndexKeys.number(run.getValue().millis()));
                changes.add(change);
            }
            batch.put(JOBS_OFFSETS, encode(next));
        });
        offsets = new Offsets(next, offsets.steps());
        if (!changes.isEmpty()) {
            listeners.forEach(listener -> listener.accept(changes));
        }
    }

    public synchronized void applySteps(Map<String, IndexUpdate<Step>> steps, Map<Integer, Long> next) {
        store.write((batch, before) -> {
            for (var step : steps.entrySet()) {
                Step value = step.getValue().value();
                putOrDelete(batch, IndexKeys.step(step.getKey()), value == null ? null : STEPS.encode(value));
            }
            batch.put(STEPS_OFFSETS, encode(next));
        });
        offsets = new Offsets(offsets.jobs(), next);
    }

    /**
     * Forgets the ended runs, with their steps, that were last heard of before the horizon. No tombstone says so,
     * because a sink that keeps history would obey it. Listeners are not told.
     */
    public void expire(long horizonMillis) {
        for (Optional<byte[]> from = Optional.of(IndexKeys.HEARD);
                from.isPresent() && !Thread.currentThread().isInterrupted(); ) {
            from = expirePage(from.get(), horizonMillis);
        }
    }

    private synchronized Optional<byte[]> expirePage(byte[] from, long horizonMillis) {
        var next = new ArrayList<byte[]>();
        store.write((batch, view) -> {
            RocksIterator entries = view.range(from, IndexKeys.beyond(IndexKeys.HEARD));
            for (int seen = 0; seen < EXPIRY_PAGE && entries.isValid(); seen++, entries.next()) {
                if (IndexKeys.number(entries.value()) < horizonMillis) {
                    expire(IndexKeys.heardRunKey(entries.key()), view, batch);
                }
            }
            if (entries.isValid()) {
                next.add(entries.key());
            }
        });
        return next.stream().findFirst();
    }

    private static void expire(String runKey, RocksStore.View view, WriteBatch batch) throws RocksDBException {
        byte[] stored = view.get(IndexKeys.run(runKey));
        Run run = stored == null ? null : RUNS.decode(stored);
        if (run != null && Runs.ended(run)) {
            write(new RunChange(runKey, run, null), batch);
            batch.delete(IndexKeys.heard(runKey));
            RocksIterator steps = view.range(IndexKeys.steps(runKey), IndexKeys.beyond(IndexKeys.steps(runKey)));
            for (; steps.isValid(); steps.next()) {
                batch.delete(steps.key());
            }
        }
    }

    /** Forgets everything, so that the topics are read again from their beginning. */
    public synchronized void clear() {
        store.clear();
        store.write((batch, before) -> batch.put(ORIGIN, origin));
        offsets = Offsets.START;
    }

    private static void write(RunChange change, WriteBatch batch) throws RocksDBException {
        Run after = change.after();
        putOrDelete(batch, IndexKeys.run(change.runKey()), after == null ? null : RUNS.encode(after));
        Listing was = Listing.of(change.before());
        Listing is = Listing.of(after);
        for (var entry : was.entries()) {
            if (!is.has(entry, was.end())) {
                // Unlike a plain delete, this vanishes with its entry, so the list of open runs stays quick to read.
                batch.singleDelete(entry.array());
            }
        }
        for (var entry : is.entries()) {
            if (!was.has(entry, is.end())) {
                batch.put(entry.array(), IndexKeys.number(is.end()));
            }
        }
    }

    private record Listing(Set<ByteBuffer> entries, long end) {
        static Listing of(@Nullable Run run) {
            if (run == null) {
                return new Listing(Set.of(), 0);
            }
            var times = RunTimes.of(run);
            return new Listing(IndexLists.entries(run, times), times.end());
        }

        boolean has(ByteBuffer entry, long value) {
            return end == value && entries.contains(entry);
        }
    }

    private static void putOrDelete(WriteBatch batch, byte[] key, byte @Nullable [] value) throws RocksDBException {
        if (value == null) {
            batch.delete(key);
        } else {
            batch.put(key, value);
        }
    }

    private static byte[] encode(Map<Integer, Long> offsets) {
        var bytes = ByteBuffer.allocate(offsets.size() * (Integer.BYTES + Long.BYTES));
        offsets.forEach((partition, offset) -> bytes.putInt(partition).putLong(offset));
        return bytes.array();
    }

    private static Map<Integer, Long> decode(byte @Nullable [] stored) {
        var offsets = new HashMap<Integer, Long>();
        for (var bytes = ByteBuffer.wrap(stored == null ? new byte[0] : stored); bytes.hasRemaining(); ) {
            offsets.put(bytes.getInt(), bytes.getLong());
        }
        return offsets;
    }

    @Override
    public void close() {
        store.close();
    }
}
