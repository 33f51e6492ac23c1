package weir.deploy.standins.call;

import java.util.Locale;

/** Why a call went to the real command. */
public enum Reason {
    /** An option, or a value of one, that Weir does not imitate. That includes most mistakes. */
    OPTION,
    /** A field that Weir does not have, or did not yet keep when the run was stored. */
    FIELD,
    /** A variable or time zone that Weir does not imitate. */
    ENVIRONMENT,
    /** A job that Weir has not heard of. */
    UNKNOWN_JOB,
    /** A period that Weir does not have in full. */
    HISTORY,
    /** Weir's view may be older than Slurm's, or a run's outcome is not known yet. */
    BEHIND,
    /** A person is at the terminal, and would have to wait. */
    TERMINAL,
    /** Weir cannot tell what Slurm would show this caller. */
    PRIVACY,
    /** Another cluster, or a release or setting of Slurm's that Weir does not imitate. */
    CLUSTER,
    TOO_LARGE,
    /** The site is only trying the stand-ins. */
    TRIAL,
    /** A fault in Weir. */
    ERROR;

    /** As in metrics and JSON. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
