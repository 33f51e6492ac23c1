package weir.deploy.api.waiting;

import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.WaitOutcome;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;

/**
 * One request to wait.
 *
 * @param counts runs for which this is false do not exist for the waiter
 */
record Wait(
        List<JobRef> jobs,
        Goal goal,
        Predicate<Run> counts,
        GracePeriods graces,
        @Nullable Duration timeout) {

    /** Told on the waiters' one thread, so it must never block. */
    interface Listener {
        void changed(AwaitedRun attempt);

        /** Nothing happened for a while. Writing something finds out whether the other end is still there. */
        void idle();

        /** The last call. */
        void done(Result result);

        /** The last call, if the wait is beyond a limit. */
        void refused(ApiException reason);
    }

    /** @param unknown the ids, as they were given, of which nothing was heard */
    record Result(WaitOutcome outcome, List<AwaitedRun> attempts, List<String> unknown) {}
}
