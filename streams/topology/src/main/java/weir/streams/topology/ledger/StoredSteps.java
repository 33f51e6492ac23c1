package weir.streams.topology.ledger;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.streams.avro.StepHistory;
import weir.streams.fold.StepStore;
import weir.streams.topology.store.StateStores;

/** The fold's steps in a state store. */
record StoredSteps(KeyValueStore<String, StepHistory> store) implements StepStore {
    @Override
    public @Nullable StepHistory get(String runKey, String stepId) {
        return store.get(RunKey.step(runKey, stepId));
    }

    @Override
    public void put(String runKey, String stepId, @Nullable StepHistory step) {
        store.put(RunKey.step(runKey, stepId), step);
    }

    @Override
    public Map<String, StepHistory> ofRun(String runKey) {
        var steps = new LinkedHashMap<String, StepHistory>();
        String prefix = RunKey.step(runKey, "");
        StateStores.forEach(store, prefix, (key, step) -> steps.put(key.substring(prefix.length()), step));
        return steps;
    }
}
