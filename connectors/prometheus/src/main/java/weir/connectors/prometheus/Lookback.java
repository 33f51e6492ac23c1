package weir.connectors.prometheus;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;

/**
 * The ranges with which a term looks at a run's time.
 *
 * @param pinned to the run's end by the @ modifier. Otherwise the term must be evaluated at that time.
 */
record Lookback(RunInterval span, Duration step, boolean pinned) {
    /** The samples as they were scraped. */
    String samples() {
        return "[" + span.seconds() + "s]" + at();
    }

    /** A subquery. Its first steps can see samples from up to five minutes before the start. */
    String steps() {
        return "[" + span.seconds() + "s:" + step.toMillis() + "ms]" + at();
    }

    /** For a subquery over a series that is older than the run, whose first steps would see the work before it. */
    String sinceStart(String series) {
        return "(" + series + " and timestamp(" + series + ")>=" + runStart() + ")";
    }

    /** The five minutes before the run. */
    String before() {
        long time = runStart() - 1;
        return pinned ? "[300s] @ " + time : "[300s] offset " + (span.end() - time) + "s";
    }

    /** Earlier than the span's start if that is a later part of the run. */
    private long runStart() {
        return Math.min(span.start(), requireNonNullElse(span.run().getStartTime(), span.start()));
    }

    private String at() {
        return pinned ? " @ " + span.end() : "";
    }
}
