package weir.streams.topology.dispatch;

import java.time.Duration;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/** Which runs the dispatcher holds. A mail about any other is rare, and is written from {@link PastRuns}. */
final class Recency {
    private static final long RECENT_MILLIS = Duration.ofDays(1).toMillis();

    /** A load can bring a run that has only just ended, and whose mail is still to come. */
    private static final long JUST_ENDED_SECONDS = Duration.ofHours(1).toSeconds();

    private Recency() {}

    /** Both in epoch milliseconds. */
    static boolean isRecent(long heard, long now) {
        return now - heard <= RECENT_MILLIS;
    }

    static boolean isHeld(Run run, long heard, long now) {
        if (!Runs.ended(run)) {
            return true;
        }
        Long end = run.getEndTime();
        return isRecent(heard, now) && (!run.getImported() || (end != null && end >= now / 1000 - JUST_ENDED_SECONDS));
    }
}
