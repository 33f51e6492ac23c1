package weir.connectors.slurm.accounting;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import weir.schemas.avro.Lookup;

/** Accounting that can also be walked through by time, a bounded page at a call. */
public interface LiveAccounting extends Accounting {
    /**
     * How far a walk has come.
     *
     * @param mark gives the next page; it can be stored, and an empty one gives the first
     * @param reached the end time up to which jobs have been read
     * @param done no further page is waiting now
     */
    record Progress(Map<String, String> mark, long reached, boolean done) {}

    /** The clusters to walk through. An empty name stands for sacct's local one. */
    List<String> clusters() throws AccountingException, InterruptedException;

    /** Rows that are new or have changed since the mark, and perhaps some that have not. */
    Progress poll(String cluster, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException;

    /** The unfinished runs, and then those that ended at or after {@code since}. */
    Progress history(String cluster, long since, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException;

    /** The earliest moment, as far as that is cheap to learn, from which no job ended until this time. */
    default long quietSince(String cluster, long time) throws AccountingException, InterruptedException {
        return time;
    }

    /** Whether the polls last saw the job waiting, running or suspended. */
    boolean holdsUnfinished(String cluster, long jobId);

    /** SQL statements sent, or times that sacct was run. Any thread may ask. */
    long calls();

    @Override
    void lookUp(String cluster, List<Lookup> lookups, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException;

    @Override
    default List<JobWithSteps> lookUp(String cluster, List<Lookup> lookups)
            throws AccountingException, InterruptedException {
        var rows = new ArrayList<JobWithSteps>();
        lookUp(cluster, lookups, rows::add);
        return rows;
    }
}
