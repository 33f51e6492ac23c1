package weir.connectors.slurm.accounting;

import weir.schemas.slurm.JobState;

/** How long after a job's end the rest of its record is still expected. */
final class SettleTime {
    /** In a burst, a step's end can arrive many seconds after its job's. */
    static final long PATIENT_SECONDS = 120;
    /** For what may never come. */
    static final long BRIEF_SECONDS = 10;

    private SettleTime() {}

    /** A dead node reports no step, and those of a resized job run on. */
    static long forSteps(String state) {
        return switch (JobState.valueOf(state)) {
            case RESIZING -> 0;
            case NODE_FAIL, BOOT_FAIL -> BRIEF_SECONDS;
            default -> PATIENT_SECONDS;
        };
    }
}
