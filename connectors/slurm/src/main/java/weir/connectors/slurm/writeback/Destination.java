package weir.connectors.slurm.writeback;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import weir.schemas.avro.Run;

/** A place where jobstats' readers look for summaries. Storing a summary twice does no harm. For one thread. */
public interface Destination extends AutoCloseable {
    String ADMIN_COMMENT = "admin-comment";
    String TABLES = "tables";

    /** Names the consumer group and the receipts. */
    String name();

    /** How many runs {@link #store} takes at a time. */
    int batchSize();

    /**
     * Stores the stats_summary of runs of one cluster.
     *
     * @return each run's outcome, by its key
     * @throws IOException if the destination is away or refuses Weir, so that all must be tried again
     */
    Map<String, WriteBackOutcome> store(String cluster, List<Run> runs) throws IOException, InterruptedException;

    /** What {@link #store} would do, as far as can be told without asking anybody. */
    WriteBackOutcome dryRun(Run run);

    /** Lets go of any connection. The destination can be used again. */
    @Override
    void close();

    /** For the next connection, if the destination has a login. Any thread may call it. */
    default void useLogin(WriteBackSettings settings) {}
}
