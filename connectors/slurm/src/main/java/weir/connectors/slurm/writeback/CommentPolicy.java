package weir.connectors.slurm.writeback;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;

/**
 * Decides whether a summary may take the place of the AdminComment that is there.
 *
 * @param overwrite also replace a comment that is not in jobstats' format
 */
public record CommentPolicy(boolean overwrite) {
    /** The column is a TEXT. A database that is not in strict mode would cut a longer value without a word. */
    private static final int LONGEST_COMMENT = 65_535;

    /** Empty if the run's summary is to be written. */
    Optional<WriteBackOutcome> objection(Run run, @Nullable String present) {
        String summary = Objects.requireNonNull(run.getStatsSummary());
        if (summary.equals(present)) {
            return Optional.of(WriteBackOutcome.sent("AdminComment held it already"));
        }
        if (summary.length() > LONGEST_COMMENT) {
            return Optional.of(WriteBackOutcome.failed("the summary has " + summary.length()
                    + " characters, and AdminComment holds " + LONGEST_COMMENT + "; jobstats' tables have no limit"));
        }
        if (present != null && !present.isEmpty() && !JobSummary.isOurs(present) && !overwrite) {
            return Optional.of(WriteBackOutcome.skipped(
                    "AdminComment holds something else, which is kept; writeback.overwrite would replace it"));
        }
        if (summary.equals(JobSummary.NONE) && JobSummary.decode(present).isPresent()) {
            return Optional.of(WriteBackOutcome.skipped("AdminComment holds a summary, and Weir found no samples"));
        }
        return Optional.empty();
    }

    WriteBackOutcome dryRun(Run run) {
        String detail = objection(run, run.getAdminComment())
                .map(outcome -> "would write nothing: " + outcome.detail())
                .orElse("would set AdminComment to " + run.getStatsSummary());
        return new WriteBackOutcome(WriteBackOutcome.Kind.SHADOW, detail);
    }
}
