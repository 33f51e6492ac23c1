package weir.connectors.slurm.scheduler;

/**
 * The columns that Weir asks of squeue, all of which Slurm has had since 22.05. GroupName is left out because squeue
 * asks the directory server once for each line.
 */
public enum SqueueColumn {
    JOB_ID("JobID"),
    /** 7, 7_2, 7_[3-9%2] or 7+1. */
    DISPLAY_ID("JobArrayID"),
    STATE("State"),
    REASON("Reason"),
    NAME("Name"),
    USER("UserName"),
    UID("UserID"),
    GID("GroupID"),
    ACCOUNT("Account"),
    PARTITION("Partition"),
    QOS("QOS"),
    RESERVATION("Reservation"),
    WCKEY("WCKey"),
    CONSTRAINTS("Feature"),
    WORK_DIR("WorkDir"),
    COMMENT("Comment"),
    RESTARTS("RestartCnt"),
    TIME_LIMIT("TimeLimit"),
    SUBMIT("SubmitTime"),
    ELIGIBLE("EligibleTime"),
    START("StartTime"),
    END("EndTime"),
    TRES("tres-alloc"),
    NODE_LIST("NodeList"),
    /** A wait status on older releases, and code:signal on newer ones. */
    EXIT_CODE("exit_code");

    private final String title;

    SqueueColumn(String title) {
        this.title = title;
    }

    String title() {
        return title;
    }
}
