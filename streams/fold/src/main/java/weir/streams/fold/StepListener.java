package weir.streams.fold;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Step;

/** Hears of each step that the fold changed. */
public interface StepListener {
    /** @param step null once the step has moved to its run's final key */
    void changed(String key, @Nullable Step step);
}
