package weir.streams.topology.dispatch;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import weir.schemas.avro.Run;

/**
 * Every run that the ledger has published, as this instance has it on its own disk. The dispatcher holds only open and
 * recent runs, and turns to this for a late call, for loaded history, and for the early tasks of a long array. It may be
 * a little ahead of the dispatcher, or behind.
 */
public interface PastRuns {
    PastRuns NONE = new PastRuns() {
        @Override
        public List<Run> attemptsUntil(String cluster, long jobId, long time, int most) {
            return List.of();
        }

        @Override
        public Iterator<Run> ofId(long id) {
            return Collections.emptyIterator();
        }

        @Override
        public boolean isWhole() {
            return true;
        }
    };

    /** The last attempts of a job id whose keys have this epoch second or an earlier one. */
    List<Run> attemptsUntil(String cluster, long jobId, long time, int most);

    /** The runs that have the id or are led by it, in every cluster. It needs no closing, and can be read at leisure. */
    Iterator<Run> ofId(long id);

    /** False while it is being built. */
    boolean isWhole();
}
