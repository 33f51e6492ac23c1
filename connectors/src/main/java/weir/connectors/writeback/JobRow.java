package weir.connectors.writeback;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

/**
 * As much of a row of Slurm's job table as write-back needs. A time that is not set is 0.
 *
 * @param handle what names the row to its writer: the db_index for SQL, and the id as sacct shows it for sacctmgr
 */
record JobRow(
        String handle,
        long jobId,
        long submit,
        long start,
        long end,
        @Nullable String comment) {
    static final Outcome NOT_ENDED = Outcome.later("accounting has no ended row for this run");

    /** The run's own row, once Slurm has written its end: that write can replace the comment. */
    static Optional<JobRow> ended(List<JobRow> rows, Run run) {
        Long submit = run.getSubmitTime();
        Long start = run.getStartTime();
        Predicate<JobRow> sameSubmit = row -> submit != null && row.submit == submit;
        Predicate<JobRow> sameStart = row -> start != null && row.start == start;
        var ofJob = rows.stream().filter(row -> row.jobId == run.getJobId()).toList();
        return ofJob.stream()
                .filter(sameSubmit)
                .findFirst()
                .or(() -> ofJob.stream().filter(sameStart).findFirst())
                .filter(row -> row.end != 0);
    }
}
