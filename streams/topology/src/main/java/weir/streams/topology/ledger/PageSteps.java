package weir.streams.topology.ledger;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.JobHistory;
import weir.streams.avro.StepHistory;
import weir.streams.fold.StepStore;
import weir.streams.topology.store.StateStores;

/**
 * The steps of one page of a job's history. Most jobs have a few, which stay in the page. More go to a store of their
 * own, and what is to be written there waits here until the page is saved.
 */
final class PageSteps implements StepStore {
    private static final StateSerde<StepHistory> SERDE = StateSerde.of(StepHistory.class);
    private static final int LONGEST_ID = 255;

    private final JobHistory history;
    private final KeyValueStore<String, byte[]> store;
    private final Map<String, @Nullable StepHistory> unwritten = new HashMap<>();

    PageSteps(JobHistory history, KeyValueStore<String, byte[]> store) {
        this.history = history;
        this.store = store;
    }

    @Override
    public @Nullable StepHistory get(String runKey, String stepId) {
        String key = RunKey.step(runKey, stepId);
        var inPage = history.getSteps();
        if (inPage != null || unwritten.containsKey(key)) {
            return inPage != null ? inPage.get(key) : unwritten.get(key);
        }
        byte[] stored = store.get(key);
        return stored == null ? null : SERDE.decode(stored);
    }

    @Override
    public void put(String runKey, String stepId, @Nullable StepHistory step) {
        checkArgument(
                step == null || stepId.length() <= LONGEST_ID, "a step's id has more than %s characters", LONGEST_ID);
        String key = RunKey.step(runKey, stepId);
        var inPage = history.getSteps();
        if (inPage == null) {
            unwritten.put(key, step);
        } else if (step == null) {
            inPage.remove(key);
        } else {
            inPage.put(key, step);
        }
    }

    @Override
    public Map<String, StepHistory> ofRun(String runKey) {
        String prefix = RunKey.step(runKey, "");
        var steps = new TreeMap<String, StepHistory>();
        BiConsumer<String, @Nullable StepHistory> take = (key, step) -> {
            if (key.startsWith(prefix)) {
                steps.compute(key.substring(prefix.length()), (id, former) -> step);
            }
        };
        var inPage = history.getSteps();
        if (inPage != null) {
            inPage.forEach(take);
        } else {
            StateStores.forEach(store, prefix, (key, bytes) -> take.accept(key, SERDE.decode(bytes)));
            unwritten.forEach(take);
        }
        return steps;
    }

    /** The keys of all the page's steps. */
    List<String> keys() {
        return history.getStepTotals().keySet().stream()
                .flatMap(runKey -> ofRun(runKey).keySet().stream().map(id -> RunKey.step(runKey, id)))
                .toList();
    }

    int inPage() {
        var inPage = history.getSteps();
        return inPage == null ? 0 : inPage.size();
    }

    void moveToStore() {
        var inPage = history.getSteps();
        if (inPage != null) {
            unwritten.putAll(inPage);
            history.setSteps(null);
        }
    }

    /** Null deletes. */
    void encodeUnwritten(Map<String, byte @Nullable []> into) {
        unwritten.forEach(
                (key, step) -> into.put(key, step == null ? null : LedgerStores.fitting("a step", SERDE.encode(step))));
    }
}
