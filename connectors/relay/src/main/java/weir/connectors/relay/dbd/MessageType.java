package weir.connectors.relay.dbd;

/** The messages that Weir tells apart. Their numbers are the same in every release. */
public enum MessageType {
    PERSIST_INIT(6500, Layouts.UNREAD),
    PERSIST_RC(1433, Layouts.PERSIST_RC),
    ID_RC(1426, Layouts.ID_RC),
    JOB_START(1425, Layouts.JOB_START),
    JOB_COMPLETE(1424, Layouts.JOB_COMPLETE),
    JOB_SUSPEND(1427, Layouts.JOB_SUSPEND),
    STEP_START(1442, Layouts.STEP_START),
    STEP_COMPLETE(1441, Layouts.STEP_COMPLETE),
    FLUSH_JOBS(1408, Layouts.CLUSTER_TRES),
    NODE_STATE(1432, Layouts.NODE_STATE),
    REGISTER_CTLD(1434, Layouts.REGISTER_CTLD),
    CLUSTER_TRES(1407, Layouts.CLUSTER_TRES),
    GOT_TRES(1487, Layouts.GOT_TRES),
    GOT_QOS(1449, Layouts.GOT_QOS),
    /** A user's script and environment. */
    JOB_HEAVY(1498, Layouts.UNREAD),
    // These four hold other messages: see Batch.
    SEND_MULT_MSG(1474, Layouts.UNREAD),
    GOT_MULT_MSG(1475, Layouts.UNREAD),
    SEND_MULT_JOB_START(1472, Layouts.UNREAD),
    GOT_MULT_JOB_START(1473, Layouts.UNREAD),
    OTHER(0, Layouts.UNREAD);

    private static final MessageType[] ALL = values();

    private final int code;

    @SuppressWarnings("ImmutableEnumChecker") // A layout does not change once it is built.
    private final Layout layout;

    MessageType(int code, Layout layout) {
        this.code = code;
        this.layout = layout;
    }

    public static MessageType of(int code) {
        for (var type : ALL) {
            if (type.code == code) {
                return type;
            }
        }
        return OTHER;
    }

    public int code() {
        return code;
    }

    Layout layout() {
        return layout;
    }

    /** It concerns one row of the job table. */
    public boolean isAboutJob() {
        return switch (this) {
            case JOB_START, JOB_COMPLETE, JOB_SUSPEND, STEP_START, STEP_COMPLETE -> true;
            default -> false;
        };
    }

    /** A request that becomes an event. */
    public boolean isNews() {
        return isAboutJob() || this == FLUSH_JOBS;
    }

    public boolean isBatchRequest() {
        return this == SEND_MULT_MSG || this == SEND_MULT_JOB_START;
    }

    /** A reply that gives names to numbers. */
    public boolean listsNames() {
        return this == GOT_TRES || this == GOT_QOS;
    }
}
