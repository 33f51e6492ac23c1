package weir.connectors.slurm.accounting;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The columns of sacct that Weir reads, or must know to find its way along a line. */
enum SacctColumn {
    JOB_ID(ValueShape.JOB_ID, "JobID"),
    JOB_ID_RAW(ValueShape.RAW_JOB_ID, "JobIDRaw"),
    CLUSTER(ValueShape.WORD, "Cluster"),
    DB_INDEX(ValueShape.INDEX, "DBIndex"),
    SLUID(ValueShape.WORD, "SLUID"),
    RESTARTS(ValueShape.COUNT, "Restarts"),
    USER(ValueShape.WORD, "User"),
    UID(ValueShape.COUNT, "UID"),
    GROUP(ValueShape.WORD, "Group"),
    GID(ValueShape.COUNT, "GID"),
    ACCOUNT(ValueShape.WORD, "Account"),
    PARTITION(ValueShape.LIST, "Partition"),
    QOS(ValueShape.WORD, "QOS"),
    RESERVATION(ValueShape.WORD, "Reservation"),
    STATE(ValueShape.STATE, "State"),
    REASON(ValueShape.WORD, "Reason"),
    FLAGS(ValueShape.LIST, "Flags"),
    EXIT_CODE(ValueShape.EXIT, "ExitCode"),
    DERIVED_EXIT_CODE(ValueShape.EXIT, "DerivedExitCode"),
    FAILED_NODE(ValueShape.WORD, "FailedNode"),
    SUBMIT(ValueShape.TIME, "Submit"),
    ELIGIBLE(ValueShape.TIME, "Eligible"),
    START(ValueShape.TIME, "Start"),
    END(ValueShape.TIME, "End"),
    ELAPSED(ValueShape.DURATION, "Elapsed"),
    ELAPSED_RAW(ValueShape.COUNT, "ElapsedRaw"),
    SUSPENDED(ValueShape.DURATION, "Suspended"),
    TIME_LIMIT(ValueShape.LIMIT, "Timelimit"),
    TIME_LIMIT_RAW(ValueShape.LIMIT, "TimelimitRaw"),
    NODE_LIST(ValueShape.LIST, "NodeList"),
    NODES(ValueShape.COUNT, "NNodes"),
    ALLOC_NODES(ValueShape.COUNT, "AllocNodes"),
    CPUS(ValueShape.COUNT, "NCPUS", "AllocCPUS"),
    TASKS(ValueShape.COUNT, "NTasks"),
    REQ_CPUS(ValueShape.COUNT, "ReqCPUS"),
    REQ_MEM(ValueShape.MEMORY, "ReqMem"),
    REQ_TRES(ValueShape.TRES, "ReqTRES"),
    ALLOC_TRES(ValueShape.TRES, "AllocTRES"),
    TOTAL_CPU(ValueShape.DURATION, "TotalCPU"),
    USER_CPU(ValueShape.DURATION, "UserCPU"),
    SYSTEM_CPU(ValueShape.DURATION, "SystemCPU"),
    MAX_RSS(ValueShape.SIZE, "MaxRSS"),
    MAX_VM_SIZE(ValueShape.SIZE, "MaxVMSize"),
    USAGE_IN_MAX(ValueShape.TRES, "TRESUsageInMax"),
    USAGE_IN_TOTAL(ValueShape.TRES, "TRESUsageInTot"),
    USAGE_OUT_TOTAL(ValueShape.TRES, "TRESUsageOutTot"),
    // Any line of text will do for these, so that a file's row is not refused for a column that adds only detail.
    USAGE_IN_AVERAGE(ValueShape.WORD, "TRESUsageInAve"),
    USAGE_IN_MAX_NODE(ValueShape.WORD, "TRESUsageInMaxNode"),
    USAGE_IN_MAX_TASK(ValueShape.WORD, "TRESUsageInMaxTask"),
    USAGE_IN_MIN(ValueShape.WORD, "TRESUsageInMin"),
    USAGE_IN_MIN_NODE(ValueShape.WORD, "TRESUsageInMinNode"),
    USAGE_IN_MIN_TASK(ValueShape.WORD, "TRESUsageInMinTask"),
    USAGE_OUT_AVERAGE(ValueShape.WORD, "TRESUsageOutAve"),
    USAGE_OUT_MAX(ValueShape.WORD, "TRESUsageOutMax"),
    USAGE_OUT_MAX_NODE(ValueShape.WORD, "TRESUsageOutMaxNode"),
    USAGE_OUT_MAX_TASK(ValueShape.WORD, "TRESUsageOutMaxTask"),
    USAGE_OUT_MIN(ValueShape.WORD, "TRESUsageOutMin"),
    USAGE_OUT_MIN_NODE(ValueShape.WORD, "TRESUsageOutMinNode"),
    USAGE_OUT_MIN_TASK(ValueShape.WORD, "TRESUsageOutMinTask"),
    ENERGY(ValueShape.WORD, "ConsumedEnergyRaw"),
    ROUNDED_ENERGY(ValueShape.WORD, "ConsumedEnergy"),
    AVERAGE_FREQUENCY(ValueShape.WORD, "AveCPUFreq"),
    MIN_FREQUENCY(ValueShape.WORD, "ReqCPUFreqMin"),
    MAX_FREQUENCY(ValueShape.WORD, "ReqCPUFreqMax"),
    GOVERNOR(ValueShape.WORD, "ReqCPUFreqGov"),
    PRIORITY(ValueShape.WORD, "Priority"),
    // Text, in the order in which it is suspected of holding a stray delimiter.
    JOB_NAME(ValueShape.TEXT, "JobName"),
    CONSTRAINTS(ValueShape.FEATURES, "Constraints"),
    COMMENT(ValueShape.TEXT, "Comment"),
    SUBMIT_LINE(ValueShape.TEXT, "SubmitLine"),
    OTHER_TEXT(ValueShape.TEXT, "SystemComment", "Extra", "Container", "StdIn", "Licenses"),
    ADMIN_COMMENT(ValueShape.TEXT, "AdminComment"),
    WORK_DIR(ValueShape.TEXT, "WorkDir"),
    STD_OUT(ValueShape.TEXT, "StdOut"),
    STD_ERR(ValueShape.TEXT, "StdErr"),
    WCKEY(ValueShape.TEXT, "WCKey"),
    /** What follows the last delimiter of sacct -p. */
    UNNAMED(ValueShape.WORD, ""),
    OTHER(ValueShape.WORD, "?");

    private static final Map<String, SacctColumn> BY_TITLE = new HashMap<>();

    static {
        for (var column : values()) {
            column.titles().forEach(title -> BY_TITLE.put(title.toLowerCase(Locale.ROOT), column));
        }
    }

    private final ValueShape shape;
    private final String titles;

    SacctColumn(ValueShape shape, String... titles) {
        this.shape = shape;
        this.titles = String.join(",", titles);
    }

    static SacctColumn titled(String title) {
        return BY_TITLE.getOrDefault(title.strip().toLowerCase(Locale.ROOT), OTHER);
    }

    ValueShape shape() {
        return shape;
    }

    String title() {
        return titles().get(0);
    }

    private List<String> titles() {
        return List.of(titles.split(",", -1));
    }
}
