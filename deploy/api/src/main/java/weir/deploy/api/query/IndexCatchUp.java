package weir.deploy.api.query;

import java.time.Duration;
import java.util.Optional;
import weir.deploy.api.http.ApiException;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.views.index.IndexFollower;

/**
 * Waits until queries show what has been appended.
 *
 * @param index empty in a process that answers no queries
 */
public record IndexCatchUp(LedgerControl ledger, Optional<IndexFollower> index) {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** There is no limit while the ledger and the index make progress. */
    public void await() throws InterruptedException {
        for (long lag = Long.MAX_VALUE; !ledger.awaitFolded(PATIENCE); ) {
            lag = requireProgress(lag, ledger.lag(), "the ledger", "; is an instance with the processor role running?");
        }
        for (long lag = Long.MAX_VALUE; index.isPresent() && !index.get().awaitCaughtUp(PATIENCE); ) {
            lag = requireProgress(lag, index.get().lag().orElse(lag), "the query index", "");
        }
    }

    private static long requireProgress(long before, long lag, String what, String hint) {
        if (lag >= before) {
            throw ApiException.unavailable("all is safe in the log, but " + what
                    + " is not catching up, so queries do not show it yet. See 'weir status'" + hint);
        }
        return lag;
    }
}
