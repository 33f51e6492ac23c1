package weir.connectors.accounting;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The columns of sacct that Weir reads, or must know to find its way along a line. */
enum Column {
    JOB_ID(Shape.JOB_ID, "JobID"),
    JOB_ID_RAW(Shape.RAW_JOB_ID, "JobIDRaw"),
    CLUSTER(Shape.WORD, "Cluster"),
    DB_INDEX(Shape.INDEX, "DBIndex"),
    SLUID(Shape.WORD, "SLUID"),
    RESTARTS(Shape.COUNT, "Restarts"),
    USER(Shape.WORD, "User"),
    UID(Shape.COUNT, "UID"),
    GROUP(Shape.WORD, "Group"),
    GID(Shape.COUNT, "GID"),
    ACCOUNT(Shape.WORD, "Account"),
    PARTITION(Shape.LIST, "Partition"),
    QOS(Shape.WORD, "QOS"),
    RESERVATION(Shape.WORD, "Reservation"),
    STATE(Shape.STATE, "State"),
    REASON(Shape.WORD, "Reason"),
    FLAGS(Shape.LIST, "Flags"),
    EXIT_CODE(Shape.EXIT, "ExitCode"),
    DERIVED_EXIT_CODE(Shape.EXIT, "DerivedExitCode"),
    FAILED_NODE(Shape.WORD, "FailedNode"),
    SUBMIT(Shape.TIME, "Submit"),
    ELIGIBLE(Shape.TIME, "Eligible"),
    START(Shape.TIME, "Start"),
    END(Shape.TIME, "End"),
    ELAPSED(Shape.DURATION, "Elapsed"),
    ELAPSED_RAW(Shape.COUNT, "ElapsedRaw"),
    SUSPENDED(Shape.DURATION, "Suspended"),
    TIME_LIMIT(Shape.LIMIT, "Timelimit"),
    TIME_LIMIT_RAW(Shape.LIMIT, "TimelimitRaw"),
    NODE_LIST(Shape.LIST, "NodeList"),
    NODES(Shape.COUNT, "NNodes"),
    ALLOC_NODES(Shape.COUNT, "AllocNodes"),
    CPUS(Shape.COUNT, "NCPUS", "AllocCPUS"),
    TASKS(Shape.COUNT, "NTasks"),
    REQ_CPUS(Shape.COUNT, "ReqCPUS"),
    REQ_MEM(Shape.MEMORY, "ReqMem"),
    REQ_TRES(Shape.TRES, "ReqTRES"),
    ALLOC_TRES(Shape.TRES, "AllocTRES"),
    TOTAL_CPU(Shape.DURATION, "TotalCPU"),
    USER_CPU(Shape.DURATION, "UserCPU"),
    SYSTEM_CPU(Shape.DURATION, "SystemCPU"),
    MAX_RSS(Shape.SIZE, "MaxRSS"),
    MAX_VM_SIZE(Shape.SIZE, "MaxVMSize"),
    USAGE_IN_MAX(Shape.TRES, "TRESUsageInMax"),
    USAGE_IN_TOTAL(Shape.TRES, "TRESUsageInTot"),
    USAGE_OUT_TOTAL(Shape.TRES, "TRESUsageOutTot"),
    // Text, in the order in which it is suspected of holding a stray delimiter.
    JOB_NAME(Shape.TEXT, "JobName"),
    CONSTRAINTS(Shape.FEATURES, "Constraints"),
    COMMENT(Shape.TEXT, "Comment"),
    OTHER_TEXT(Shape.TEXT, "SubmitLine", "SystemComment", "Extra", "Container", "StdIn", "Licenses"),
    ADMIN_COMMENT(Shape.TEXT, "AdminComment"),
    WORK_DIR(Shape.TEXT, "WorkDir"),
    STD_OUT(Shape.TEXT, "StdOut"),
    STD_ERR(Shape.TEXT, "StdErr"),
    WCKEY(Shape.TEXT, "WCKey"),
    /** What follows the last delimiter of sacct -p. */
    UNNAMED(Shape.WORD, ""),
    OTHER(Shape.WORD, "?");

    private static final Map<String, Column> BY_TITLE = new HashMap<>();

    static {
        for (var column : values()) {
            column.titles().forEach(title -> BY_TITLE.put(title.toLowerCase(Locale.ROOT), column));
        }
    }

    private final Shape shape;
    private final String titles;

    Column(Shape shape, String... titles) {
        this.shape = shape;
        this.titles = String.join(",", titles);
    }

    static Column titled(String title) {
        return BY_TITLE.getOrDefault(title.strip().toLowerCase(Locale.ROOT), OTHER);
    }

    Shape shape() {
        return shape;
    }

    String title() {
        return titles().get(0);
    }

    private List<String> titles() {
        return List.of(titles.split(",", -1));
    }
}
