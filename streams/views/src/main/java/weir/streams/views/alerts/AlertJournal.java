package weir.streams.views.alerts;

import java.util.List;
import weir.schemas.avro.Alert;

/** Where alerts are kept. Several instances may write to it, and of two who knew the same, one succeeds. */
public interface AlertJournal {
    /** As of the last read or append. */
    AlertHistory history();

    void catchUp();

    /**
     * Returns once they are stored and in the history. False if another writer has been at work since the last read: some
     * may then be void, and whatever was decided on the old history must be decided again.
     */
    boolean append(List<Alert> alerts);
}
