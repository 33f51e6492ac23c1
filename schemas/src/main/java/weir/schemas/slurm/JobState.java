package weir.schemas.slurm;

import com.google.common.base.CharMatcher;
import java.util.Locale;
import java.util.Optional;

/** The states of a run or a step, under Slurm's names. */
public enum JobState {
    // The first twelve stand in the order of Slurm's numbers.
    PENDING("PD"),
    RUNNING("R"),
    SUSPENDED("S"),
    COMPLETED("CD"),
    CANCELLED("CA"),
    FAILED("F"),
    TIMEOUT("TO"),
    NODE_FAIL("NF"),
    PREEMPTED("PR"),
    BOOT_FAIL("BF"),
    DEADLINE("DL"),
    OUT_OF_MEMORY("OOM"),
    REQUEUED("RQ"),
    RESIZING("RS"),
    REVOKED("RV"),
    /** The run has ended, and no source has said how. */
    COMPLETING("CG");

    private static final JobState[] ALL = values();
    private static final CharMatcher END_OF_WORD = CharMatcher.anyOf(" +");
    private static final int LAST_NUMBERED = 11;
    private static final long REQUEUE_FLAG = 0x400;
    private static final long RESIZING_FLAG = 0x2000;
    private static final long REVOKED_FLAG = 0x80000;

    private final String abbreviation;

    JobState(String abbreviation) {
        this.abbreviation = abbreviation;
    }

    public String abbreviation() {
        return abbreviation;
    }

    /** This run is over and its outcome known. The job may go on in another run. */
    public boolean ended() {
        return this != PENDING && this != RUNNING && this != SUSPENDED && this != COMPLETING;
    }

    /** This run is over, and the job goes on in another. */
    public boolean continues() {
        return this == REQUEUED || this == RESIZING;
    }

    /** Reads a name or abbreviation in any case. What follows it is ignored, as in "CANCELLED by 1001" or "CANCELLED+". */
    public static Optional<JobState> parse(String text) {
        String words = text.strip().toUpperCase(Locale.ROOT);
        int end = END_OF_WORD.indexIn(words);
        String word = end < 0 ? words : words.substring(0, end);
        for (var state : ALL) {
            if (state.name().equals(word) || state.abbreviation.equals(word)) {
                return Optional.of(state);
            }
        }
        return Optional.empty();
    }

    /** Reads the number in a row of the job table or in DBD_JOB_COMPLETE, where a flag alone can be the state. */
    public static Optional<JobState> ofCode(long code) {
        int base = (int) (code & 0xFF);
        if (base == 0 && (code & REQUEUE_FLAG) != 0) {
            return Optional.of(REQUEUED);
        }
        if (base == 0 && (code & RESIZING_FLAG) != 0) {
            return Optional.of(RESIZING);
        }
        if ((code & REVOKED_FLAG) != 0) {
            return Optional.of(REVOKED);
        }
        return base <= LAST_NUMBERED ? Optional.of(ALL[base]) : Optional.empty();
    }
}
