package weir.connectors.slurm.writeback;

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
record CommentRow(
        String handle,
        long jobId,
        long submit,
        long start,
        long end,
        @Nullable String comment) {
    static final WriteBackOutcome NOT_ENDED = WriteBackOutcome.later("accounting has no ended row for this run");

    /** The run's own row, once Slurm has written its end: that write can replace the comment. */
    static Optional<CommentRow> ended(List<CommentRow> rows, Run run) {
        Long submit = run.getSubmitTime();
        Long start = run.getStartTime();
        Predicate<CommentRow> sameSubmit = row -> submit != null && row.submit == submit;
        Predicate<CommentRow> sameStart = row -> start != null && row.start == start;
        var ofJob = rows.stream().filter(row -> row.jobId == run.getJobId()).toList();
        return ofJob.stream()
                .filter(sameSubmit)
                .findFirst()
                .or(() -> ofJob.stream().filter(sameStart).findFirst())
                .filter(row -> row.end != 0);
    }
}
