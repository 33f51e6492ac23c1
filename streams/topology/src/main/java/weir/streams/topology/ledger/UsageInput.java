package weir.streams.topology.ledger;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

/** The two things that move usage. */
public sealed interface UsageInput {
    /** {@code before} is null for a new run, and {@code after} for a provisional one that has been identified. */
    record OfRun(String key, @Nullable Run before, @Nullable Run after) implements UsageInput {}

    /** Time has reached this epoch second. */
    record OfTick(long time) implements UsageInput {}
}
