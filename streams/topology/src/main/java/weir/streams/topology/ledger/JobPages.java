package weir.streams.topology.ledger;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.schemas.RunKey;
import weir.schemas.avro.AdoptRun;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.JobHistory;
import weir.streams.avro.LedgerState;
import weir.streams.fold.JobFold;

/**
 * Stores the history of each job id. A recurring job has thousands of runs under one id, so a long history is cut into
 * pages by time, and an event costs one page however old the job is.
 */
final class JobPages {
    private static final StateSerde<JobHistory> SERDE = StateSerde.of(JobHistory.class);
    private static final int MOST_RUNS = 32;
    private static final int MOST_STEPS_IN_PAGE = 8;
    private static final int SPLIT_BYTES = 256 * 1024;

    /** Matching costs the square of this. A run has about three. */
    private static final int MOST_FRAGMENTS = 1000;

    private static final int FEWEST_TO_SCAN = 64;

    private static final char PAGE_MARK = '#';

    /**
     * A page in memory. Changing it changes nothing that is stored.
     *
     * @param key the job's own for the newest page. An older one adds the time at which the next begins.
     */
    record Page(String key, String cluster, long jobId, JobHistory history, PageSteps steps, JobFold fold) {
        String job() {
            return RunKey.job(cluster, jobId);
        }

        boolean isNewest() {
            return key.lastIndexOf(PAGE_MARK) < cluster.length();
        }

        /** Its events are earlier than this. */
        long until() {
            return isNewest() ? JobFold.END_OF_TIME : floorOf(key);
        }
    }

    /** What saving a page writes to the two stores. Null deletes. */
    record Writes(Map<String, byte[]> pages, Map<String, byte @Nullable []> steps) {
        Writes() {
            this(new HashMap<>(), new HashMap<>());
        }
    }

    private final KeyValueStore<String, byte[]> store;
    private final KeyValueStore<String, byte[]> steps;
    private final LedgerState state;

    /** Keys under which the store is known to have nothing. */
    private final Set<String> absent = new HashSet<>();

    JobPages(ProcessingContext context, LedgerState state) {
        store = context.getStateStore(LedgerStores.HISTORIES);
        steps = context.getStateStore(LedgerStores.STEPS);
        this.state = state;
    }

    KeyValueStore<String, byte[]> store() {
        return store;
    }

    static JobHistory decode(byte[] stored) {
        return SERDE.decode(stored);
    }

    /**
     * New jobs have the highest ids, so one short scan downwards can tell that they are not stored. That spares a lookup
     * for each, which is among the ledger's largest costs.
     */
    void lookUpTogether(Set<String> keys) {
        absent.clear();
        if (keys.size() < FEWEST_TO_SCAN
                || !keys.stream()
                        .allMatch(key -> key != null && CharMatcher.ascii().matchesAllOf(key))) {
            return;
        }
        var unseen = new HashSet<>(keys);
        // Java and the store sort ASCII alike.
        try (var entries = store.reverseRange(Collections.min(keys), Collections.max(keys))) {
            for (int left = keys.size() / 16; left > 0 && entries.hasNext(); left--) {
                unseen.remove(entries.next().key);
            }
            if (entries.hasNext()) {
                String notScanned = entries.next().key;
                unseen.removeIf(key -> key.compareTo(notScanned) <= 0);
            }
        }
        absent.addAll(unseen);
    }

    /** The history under this key, or a new one. */
    JobHistory history(String key) {
        byte[] stored = absent.contains(key) ? null : store.get(key);
        return stored != null ? decode(stored) : emptyHistory();
    }

    static JobHistory emptyHistory() {
        var history = JobFold.newHistory();
        history.setSteps(new HashMap<>());
        return history;
    }

    /** The key of the page that takes a job's events of this time. */
    String keyAt(String job, JobHistory newest, long time) {
        var floors = newest.getPageFloors();
        if (floors.isEmpty() || time >= floors.get(floors.size() - 1)) {
            return job;
        }
        try (var older = store.range(olderKey(job, time + 1), olderKey(job, JobFold.END_OF_TIME - 1))) {
            return older.hasNext() ? older.next().key : job;
        }
    }

    /** The time from which the page takes events. */
    long since(Page page) {
        if (page.isNewest() && page.history().getPageFloors().isEmpty()) {
            return 0;
        }
        try (var older = store.reverseRange(olderKey(page.job(), 0), olderKey(page.job(), page.until() - 1))) {
            return older.hasNext() ? floorOf(older.next().key) : 0;
        }
    }

    Page open(String key, JobHistory history) {
        int slash = key.lastIndexOf('/');
        int mark = key.indexOf(PAGE_MARK, slash);
        String cluster = key.substring(0, slash);
        long jobId = Long.parseLong(key, slash + 1, mark < 0 ? key.length() : mark, 10);
        var pageSteps = new PageSteps(history, steps);
        var fold = new JobFold(
                cluster, jobId, history, pageSteps, state.getFlushes().getOrDefault(cluster, List.of()));
        if (!history.getTracked()) {
            ReleasedPages.track(history, fold, state.getMigrated());
        }
        return new Page(key, cluster, jobId, history, pageSteps, fold);
    }

    /**
     * Encodes the page, as several if it has grown too long.
     *
     * @throws IllegalArgumentException if a single run is too large
     */
    void encode(Page page, Writes writes) {
        if (page.steps().inPage() > MOST_STEPS_IN_PAGE) {
            page.steps().moveToStore();
        }
        byte[] bytes = SERDE.encode(page.history());
        if (bytes.length > SPLIT_BYTES || page.fold().runCount() > MOST_RUNS) {
            page.steps().moveToStore();
            if (split(page, writes)) {
                return;
            }
            bytes = SERDE.encode(page.history());
        }
        checkArgument(
                page.history().getFragments().size() <= MOST_FRAGMENTS,
                "one run would have been named in more than %s ways",
                MOST_FRAGMENTS);
        writes.pages().put(page.key(), LedgerStores.fitting("the run's history", bytes));
        page.steps().encodeUnwritten(writes.steps());
    }

    void write(Writes writes) {
        writes.pages().forEach(this::put);
        writes.steps().forEach(steps::put);
    }

    /** Notes in a page of release 0.1.0 what that release published. */
    void adopt(AdoptRun run) {
        var runKey = RunKey.parse(run.getRunKey());
        String job = RunKey.job(runKey.cluster(), runKey.jobId());
        var newest = history(job);
        String key = keyAt(job, newest, runKey.time());
        var history = key.equals(job) ? newest : history(key);
        if (history.getTracked() || state.getMigrated()) {
            return;
        }
        ReleasedPages.adopt(history, run);
        byte[] bytes = SERDE.encode(history);
        if (bytes.length > SPLIT_BYTES) {
            // A page that has no room for all its notes takes none, and so gets them from today's fold.
            history.setPublished(Map.of());
            if (SERDE.encode(history).length > LedgerStores.MOST_BYTES) {
                return;
            }
        }
        checkArgument(bytes.length <= KafkaLog.MAX_VALUE_BYTES, "the job's history has no room for the run's charge");
        put(key, bytes);
    }

    /** The newest page says that there are others, so it goes last. Returns whether the page went. */
    boolean remove(Page page) {
        if (page.isNewest() && since(page) > 0) {
            return false;
        }
        if (page.history().getSteps() == null) {
            page.steps().keys().forEach(key -> steps.put(key, null));
        }
        store.put(page.key(), null);
        return true;
    }

    private void put(String key, byte[] history) {
        absent.remove(key);
        store.put(key, history);
    }

    private boolean split(Page page, Writes writes) {
        long floor = page.fold().middle().orElse(page.until());
        String key = olderKey(page.job(), floor);
        if (floor >= page.until() || writes.pages().containsKey(key) || store.get(key) != null) {
            return false;
        }
        var older = page.fold().splitOffOlderHalf();
        if (page.isNewest()) {
            var floors = page.history().getPageFloors();
            page.history().setPageFloors(List.of(floors.isEmpty() ? floor : Math.max(floor, Collections.max(floors))));
        }
        encode(open(key, older), writes);
        encode(page, writes);
        return true;
    }

    private static String olderKey(String job, long floor) {
        return job + PAGE_MARK + LedgerStores.sortable(floor);
    }

    private static long floorOf(String key) {
        return Long.parseLong(key.substring(key.lastIndexOf(PAGE_MARK) + 1));
    }
}
