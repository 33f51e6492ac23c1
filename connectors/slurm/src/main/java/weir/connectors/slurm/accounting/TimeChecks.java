package weir.connectors.slurm.accounting;

import static weir.connectors.slurm.accounting.JobWithSteps.orZero;

import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;

/**
 * Finds signs that a file's times are not the runs' own. {@code sacct -T} moves them to the edges of its window and
 * marks nothing, and times that are read in the wrong zone disagree with Elapsed where the clocks change.
 */
final class TimeChecks {
    private static final String REMEDY = "run sacct again without -T (--truncate)";
    private static final LocalTime LAST_SECOND = LocalTime.of(23, 59, 59);

    private final ZoneId zone;
    private final SacctFile.Sink sink;
    private long firstStart = Long.MAX_VALUE;
    private long lineOfCutStart;
    private long lastEnd;
    private long lineOfCutEnd;
    private boolean doubtedZone;

    TimeChecks(ZoneId zone, SacctFile.Sink sink) {
        this.zone = zone;
        this.sink = sink;
    }

    /** False, after saying why, if the row is certainly cut. */
    boolean accepts(long line, JobWithSteps job) {
        var row = job.row();
        long start = orZero(row.getStartTime());
        long end = orZero(row.getEndTime());
        if (end > 0 && !job.ended()) {
            sink.problem(
                    line,
                    "job " + job.jobId() + " is " + row.getState()
                            + " and yet has an End, so its times were cut to a window; " + REMEDY);
            return false;
        }
        if (start > 0 && start < firstStart) {
            firstStart = start;
            boolean waited = orZero(row.getSubmitTime()) < start;
            lineOfCutStart = waited && timeOfDay(start).equals(LocalTime.MIDNIGHT) ? line : 0;
        }
        if (end > lastEnd) {
            lastEnd = end;
            lineOfCutEnd =
                    timeOfDay(end).equals(LocalTime.MIDNIGHT) || timeOfDay(end).equals(LAST_SECOND) ? line : 0;
        }
        if (!doubtedZone && start > 0 && end > 0 && orZero(row.getElapsedSeconds()) > end - start) {
            doubtedZone = true;
            sink.note(
                    line,
                    "Elapsed is more than End minus Start; if sacct did not run in the zone " + zone
                            + ", give --time-zone");
        }
        return true;
    }

    /** A window mostly begins and ends at midnight, and the first and last run of a whole file seldom do. */
    void finish() {
        String consequence = " If sacct cut the times to its window, usage outside it is missing; " + REMEDY;
        if (lineOfCutStart > 0) {
            sink.note(lineOfCutStart, "the file's earliest Start is exactly midnight." + consequence);
        }
        if (lineOfCutEnd > 0) {
            sink.note(lineOfCutEnd, "the file's latest End is exactly the end of a day." + consequence);
        }
    }

    private LocalTime timeOfDay(long time) {
        return LocalTime.ofInstant(Instant.ofEpochSecond(time), zone);
    }
}
