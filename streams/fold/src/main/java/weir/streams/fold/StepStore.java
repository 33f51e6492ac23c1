package weir.streams.fold;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.streams.avro.StepHistory;

/** Where the fold keeps steps, apart from their runs, because one run can have tens of thousands. */
public interface StepStore {
    @Nullable
    StepHistory get(String runKey, String stepId);

    /** Null removes the step. */
    void put(String runKey, String stepId, @Nullable StepHistory step);

    /** By step id. */
    Map<String, StepHistory> ofRun(String runKey);
}
