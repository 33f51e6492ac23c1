package weir.streams.fold;

import weir.schemas.avro.Event;
import weir.schemas.slurm.JobState;
import weir.streams.avro.Phase;
import weir.streams.avro.Rank;

/** How far a source is believed where it contradicts another about the same phase of a run. */
enum Authority {
    /** Weir's own conclusions. */
    INFERRED(0),
    /** On older releases its times are those of the call, and it never says how a job ended. */
    HOOK(10),
    /** squeue fills in blanks, such as a time limit, that accounting shows as they were submitted. */
    QUEUE(15),
    JOBCOMP(20),
    /** The wire and the tables that it fills tell one story, so the later word wins. */
    ACCOUNTING(30),
    /** Only squeue has the present reason for waiting. Accounting keeps an earlier one, or none. */
    QUEUE_REASON(40);

    // Stored in the ledger's state, so not the ordinal.
    private final int weight;

    Authority(int weight) {
        this.weight = weight;
    }

    Rank rank(Phase phase, Event event) {
        return new Rank(phase, weight, event.getStamp(), event.getSequence());
    }

    Rank earliestFirst(Event event) {
        return new Rank(Phase.PENDING, weight, -event.getStamp(), -event.getSequence());
    }

    static Phase phaseOf(JobState state) {
        return switch (state) {
            case PENDING -> Phase.PENDING;
            case RUNNING, SUSPENDED -> Phase.RUNNING;
            default -> Phase.ENDED;
        };
    }
}
