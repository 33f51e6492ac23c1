package weir.deploy.standins.squeue;

import static weir.connectors.slurm.scheduler.ListingCall.NO_LETTER;

import com.google.common.base.Ascii;
import java.util.Optional;
import java.util.stream.Stream;
import weir.connectors.slurm.scheduler.ListedJob;

/** The fields of {@code -o} and {@code -O} that Weir prints. The poll has squeue itself print each title and value. */
enum SqueueField {
    ACCOUNT('a', "Account"),
    ACCRUE_TIME(NO_LETTER, Kind.TIME, "AccrueTime"),
    ADMIN_COMMENT(NO_LETTER, "admin_comment"),
    ALLOC_NODES(NO_LETTER, "AllocNodes"),
    ARRAY_JOB_ID('F', "ArrayJobID"),
    ARRAY_TASK_ID('K', "ArrayTaskID"),
    ASSOC_ID(NO_LETTER, "AssocID"),
    BATCH_FLAG(NO_LETTER, "BatchFlag"),
    BATCH_HOST('B', "BatchHost"),
    CLUSTER(NO_LETTER, "Cluster"),
    COMMAND('o', "Command"),
    COMMENT('k', "Comment"),
    CONTIGUOUS('O', "Contiguous"),
    CORES('I', Kind.COUNT, "Cores"),
    CORE_SPEC('X', "CoreSpec"),
    CPUS_PER_TASK(NO_LETTER, "cpus-per-task", "CPUsPerTask"),
    CPUS_PER_TRES(NO_LETTER, "cpus-per-tres"),
    DEADLINE(NO_LETTER, Kind.TIME, "Deadline"),
    DEPENDENCY('E', "Dependency"),
    DERIVED_EXIT_CODE(NO_LETTER, Kind.CODE, "DerivedEC"),
    DISPLAY_ID('i', "JobArrayID"),
    ELIGIBLE_TIME(NO_LETTER, Kind.TIME, "EligibleTime"),
    END_TIME('e', Kind.TIME, "EndTime"),
    EXCLUDED_NODES('x', Kind.NODES, "ExcNodes"),
    EXIT_CODE(NO_LETTER, Kind.CODE, "exit_code"),
    FEATURE('f', "Feature"),
    GROUP_ID('G', "GroupID"),
    GROUP_NAME('g', "GroupName"),
    HET_JOB_ID(NO_LETTER, "HetJobID"),
    HET_JOB_ID_SET(NO_LETTER, "HetJobIDSet"),
    HET_JOB_OFFSET(NO_LETTER, "HetJobOffset"),
    JOB_ID('A', "JobID"),
    LICENSES('W', "Licenses"),
    MAX_CPUS(NO_LETTER, "MaxCPUs"),
    MAX_NODES(NO_LETTER, "MaxNodes"),
    MEM_PER_TRES(NO_LETTER, "mem-per-tres"),
    MIN_CPUS('c', Kind.COUNT, "MinCPUs"),
    MIN_MEMORY('m', Kind.SIZE, "MinMemory"),
    MIN_TIME(NO_LETTER, "MinTime"),
    MIN_TMP_DISK('d', Kind.SIZE, "MinTmpDisk"),
    NAME('j', "Name"),
    NICE('y', "Nice"),
    NODE_LIST('N', Kind.NODES, "NodeList"),
    NUM_CPUS('C', "NumCPUs"),
    NUM_NODES('D', "NumNodes"),
    NUM_TASKS(NO_LETTER, "NumTasks"),
    OVER_SUBSCRIBE('h', "OverSubscribe", "Shared"),
    PARTITION('P', "Partition"),
    PENDING_TIME(NO_LETTER, "PendingTime"),
    PREEMPT_TIME(NO_LETTER, Kind.TIME, "PreemptTime"),
    PREFER(NO_LETTER, "Prefer"),
    PRIORITY('p', "Priority"),
    PRIORITY_LONG('Q', "PriorityLong"),
    QOS('q', "QOS"),
    REASON('r', "Reason"),
    REASON_LIST('R', Kind.NODES, "ReasonList"),
    REQUEUE(NO_LETTER, "Requeue"),
    REQUIRED_NODES('n', Kind.NODES, "ReqNodes"),
    RESERVATION('v', "Reservation"),
    RESTARTS(NO_LETTER, "RestartCnt"),
    SCHED_NODES('Y', Kind.NODES, "SchedNodes"),
    SCT('z', Kind.COUNT, "SCT"),
    SOCKETS('H', Kind.COUNT, "Sockets"),
    START_TIME('S', Kind.TIME, "StartTime"),
    STATE('T', "State"),
    STATE_COMPACT('t', "StateCompact"),
    STD_ERR(NO_LETTER, "StdErr"),
    STD_IN(NO_LETTER, "StdIn"),
    STD_OUT(NO_LETTER, "StdOut"),
    SUBMIT_TIME('V', Kind.TIME, "SubmitTime"),
    TASKS_PER_NODE(NO_LETTER, "NTPerNode"),
    THREADS('J', Kind.COUNT, "Threads"),
    TIME_LEFT('L', Kind.SPAN, "TimeLeft"),
    TIME_LIMIT('l', Kind.SPAN, "TimeLimit"),
    TIME_USED('M', Kind.SPAN, "TimeUsed"),
    TRES_ALLOC(NO_LETTER, "tres-alloc", "tres"),
    TRES_PER_JOB(NO_LETTER, "tres-per-job"),
    TRES_PER_NODE('b', "tres-per-node", "Gres"),
    TRES_PER_SOCKET(NO_LETTER, "tres-per-socket"),
    TRES_PER_TASK(NO_LETTER, "tres-per-task"),
    USER_ID('U', "UserID"),
    USER_NAME('u', "UserName"),
    WCKEY('w', "WCKey"),
    WORK_DIR('Z', "WorkDir");

    enum Kind {
        TEXT,
        /** Seconds since 1970, or a word. */
        TIME,
        /** A length of time, which overflows a right-justified column. */
        SPAN,
        /** A host list, which does the same. */
        NODES,
        SIZE,
        /** One or more numbers, of which 1024 is printed as 1K. */
        COUNT,
        /** An exit code, which is not even padded if there is none. */
        CODE
    }

    private final char letter;
    private final Kind kind;
    private final String column;
    private final String alias;

    SqueueField(char letter, String column) {
        this(letter, column, column);
    }

    SqueueField(char letter, String column, String alias) {
        this(letter, Kind.TEXT, column, alias);
    }

    SqueueField(char letter, Kind kind, String column) {
        this(letter, kind, column, column);
    }

    SqueueField(char letter, Kind kind, String column, String alias) {
        this.letter = letter;
        this.kind = kind;
        this.column = column;
        this.alias = alias;
    }

    static Optional<SqueueField> ofLetter(char letter) {
        return Stream.of(values()).filter(field -> field.letter == letter).findFirst();
    }

    static Optional<SqueueField> named(String name) {
        return Stream.of(values())
                .filter(field ->
                        Ascii.equalsIgnoreCase(field.column, name) || Ascii.equalsIgnoreCase(field.alias, name))
                .findFirst();
    }

    String of(ListedJob job) {
        return job.value(column);
    }

    char letter() {
        return letter;
    }

    Kind kind() {
        return kind;
    }

    String column() {
        return column;
    }
}
