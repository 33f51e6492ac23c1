package weir.deploy.query;

import java.time.Duration;
import weir.deploy.http.ApiException;
import weir.deploy.processor.Ledger;
import weir.deploy.service.Service;
import weir.streams.index.RunIndex;

/** Waits until queries show what has been appended. */
public final class Visibility {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private Visibility() {}

    /** There is no limit while the ledger makes progress. */
    public static void await(Service service) throws InterruptedException {
        var ledger = service.find(Ledger.class).orElse(null);
        for (long lag = Long.MAX_VALUE; ledger != null && !ledger.awaitFolded(PATIENCE); ) {
            long before = lag;
            lag = ledger.lag();
            if (lag >= before) {
                throw ApiException.unavailable("all is safe in the log, but the ledger is not catching up, so queries"
                        + " do not show it yet. See 'weir status'; is an instance with the processor role running?");
            }
        }
        var index = service.find(RunIndex.class).orElse(null);
        while (index != null && !index.awaitCaughtUp(PATIENCE)) {
            if (service.isStopping()) {
                throw ApiException.unavailable(
                        "all is safe in the log, but the service stopped before queries showed it");
            }
        }
    }
}
