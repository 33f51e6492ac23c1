package weir.streams.views.alerts;

import java.util.List;
import weir.schemas.avro.Alert;

/** Where alerts are kept. If two instances append after reading the same alerts, only one succeeds. */
public interface AlertJournal {
    /** As of the last read or append. */
    AlertHistory history();

    void catchUp();

    /**
     * Returns once they are stored and in the history. False if another instance has appended since the last read. Some
     * may then not count, and whatever was decided on the old history must be decided again.
     */
    boolean append(List<Alert> alerts);
}
