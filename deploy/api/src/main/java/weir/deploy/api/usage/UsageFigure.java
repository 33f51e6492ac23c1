package weir.deploy.api.usage;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;

/** A column of a table of usage. Its {@code toString} is its name in CSV and JSON. */
public interface UsageFigure {
    String title();

    /** Null if no run has the figure. */
    @Nullable
    Number of(Usage total);
}
