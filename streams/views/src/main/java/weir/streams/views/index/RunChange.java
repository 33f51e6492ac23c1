package weir.streams.views.index;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

/**
 * @param before null for a new run
 * @param after null when the run was provisional and gave way to an identified one
 */
public record RunChange(
        String runKey, @Nullable Run before, @Nullable Run after) {}
