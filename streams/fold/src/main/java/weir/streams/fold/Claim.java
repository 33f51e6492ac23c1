package weir.streams.fold;

import java.util.ArrayList;
import java.util.List;
import weir.schemas.avro.Step;
import weir.streams.avro.Facts;
import weir.streams.avro.Identity;
import weir.streams.avro.Rank;

/** What one event says about one run, in the fold's own terms. */
record Claim(
        Identity identity, Rank rank, Facts facts, List<Long> suspendedAt, List<Long> resumedAt, List<OfStep> steps) {

    /**
     * What it says about a step, which needs only its step_id set.
     *
     * @param listed false for a step's end alone: Slurm makes no row of that, as when the step spans a resize
     */
    record OfStep(Rank rank, Step step, boolean listed) {}

    /** The three lists begin empty, for the caller to add to. */
    Claim(Identity identity, Rank rank, Facts facts) {
        this(identity, rank, facts, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }
}
