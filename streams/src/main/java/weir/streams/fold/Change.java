package weir.streams.fold;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Rejected;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** What an event changed. */
public sealed interface Change {

    /** {@code before} is null for a new run, and {@code after} for a provisional one that has been identified. */
    record OfRun(String key, @Nullable Run before, @Nullable Run after) implements Change {}

    /** {@code step} is null once the step has moved to its run's final key. */
    record OfStep(String key, @Nullable Step step) implements Change {}

    /** Time has reached this epoch second. */
    record OfTick(long time) implements Change {}

    /** An event that the fold could not read. It changed nothing. */
    record Refused(Rejected rejected) implements Change {}
}
