package weir.connectors.slurm.accounting;

import java.util.List;
import java.util.function.Consumer;
import weir.schemas.avro.Lookup;

/** Slurm's accounting. One thread uses it at a time, and each method call is one turn of the throttle. */
public interface Accounting extends AutoCloseable {
    /** Every row of these jobs of one cluster, with its steps. A job that accounting does not know has none. */
    List<JobWithSteps> lookUp(String cluster, List<Lookup> lookups) throws AccountingException, InterruptedException;

    /** The same, one row at a time, since a batch can hold millions of steps. */
    default void lookUp(String cluster, List<Lookup> lookups, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        lookUp(cluster, lookups).forEach(sink);
    }

    @Override
    default void close() {}
}
