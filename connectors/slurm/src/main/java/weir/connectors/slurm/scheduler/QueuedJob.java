package weir.connectors.slurm.scheduler;

import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.Tres;

/** One line of squeue. A time is 0, and a text empty, where Slurm has none. */
public final class QueuedJob {
    private static final String PENDING = "PENDING";
    private static final String RUNNING = "RUNNING";
    private static final Set<String> ENDED = Stream.of(JobState.values())
            .filter(state -> state.ended() && !state.continues())
            .map(JobState::name)
            .collect(Collectors.toUnmodifiableSet());

    private final String[] values;
    private final Tres tres;
    private final long jobId;

    /** @param values in the order of {@link SqueueColumn} */
    QueuedJob(String[] values, Tres tres) {
        this.values = values;
        this.tres = tres;
        this.jobId = number(SqueueColumn.JOB_ID);
    }

    /** As squeue printed it. */
    public String text(SqueueColumn column) {
        return values[column.ordinal()];
    }

    public long jobId() {
        return jobId;
    }

    String runKey(String cluster) {
        return new RunKey(cluster, jobId, submitTime(), false).toString();
    }

    /** squeue shows a flag in place of the state that it modifies. This is that state. */
    public String state() {
        String shown = text(SqueueColumn.STATE);
        return switch (shown) {
            case "CONFIGURING", "RESIZING", "SIGNALING", "STOPPED" -> RUNNING;
            case "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD", "EXPEDITING" -> PENDING;
            default -> shown;
        };
    }

    public boolean pending() {
        return state().equals(PENDING);
    }

    boolean running() {
        return state().equals(RUNNING);
    }

    /** slurmctld remembers a job for MinJobAge after its end, but a plain squeue does not list it. */
    boolean ended() {
        return ENDED.contains(state());
    }

    public String partition() {
        return text(SqueueColumn.PARTITION);
    }

    public String user() {
        return text(SqueueColumn.USER);
    }

    public String account() {
        return text(SqueueColumn.ACCOUNT);
    }

    public String nodeList() {
        return text(SqueueColumn.NODE_LIST);
    }

    public String reason() {
        return text(SqueueColumn.REASON);
    }

    public long submitTime() {
        return number(SqueueColumn.SUBMIT);
    }

    public long eligibleTime() {
        return number(SqueueColumn.ELIGIBLE);
    }

    public long startTime() {
        return number(SqueueColumn.START);
    }

    /** Allocated or, while pending, requested. */
    public Tres tres() {
        return tres;
    }

    /** The id of its array or heterogeneous job, else its own. */
    long leader() {
        String id = text(SqueueColumn.DISPLAY_ID);
        int mark = Math.max(id.indexOf('_'), id.indexOf('+'));
        return mark < 0 ? jobId : Objects.requireNonNullElse(Longs.tryParse(id.substring(0, mark)), jobId);
    }

    @Nullable
    Long arrayTaskId() {
        return numberAfter('_');
    }

    @Nullable
    Long hetJobOffset() {
        return numberAfter('+');
    }

    /** The waiting tasks that share the line, such as 3-9%2. */
    @Nullable
    String arrayTasks() {
        String id = text(SqueueColumn.DISPLAY_ID);
        int open = id.indexOf('[');
        return open < 0 || open + 2 >= id.length() ? null : id.substring(open + 1, id.length() - 1);
    }

    /** Empty for a line of one job, and for a list that was cut short. */
    BitSet waitingTasks() {
        String tasks = arrayTasks();
        try {
            return tasks == null ? new BitSet(0) : TaskSet.parse(tasks);
        } catch (IllegalArgumentException cutShort) {
            return new BitSet(0);
        }
    }

    /** How many array tasks share the line, else 1. */
    public long tasks() {
        return Math.max(1, waitingTasks().cardinality());
    }

    QueuedJob with(SqueueColumn column, String value) {
        String[] changed = values.clone();
        changed[column.ordinal()] = value;
        return new QueuedJob(changed, tres);
    }

    /** Changes when there is news. Until they come, the start and the end are forecasts that move with each poll. */
    int fingerprint() {
        String[] lasting = values.clone();
        if (!ended()) {
            lasting[SqueueColumn.END.ordinal()] = "";
        }
        if (pending()) {
            lasting[SqueueColumn.START.ordinal()] = "";
        }
        return Arrays.hashCode(lasting);
    }

    /** 0 for N/A, Unknown and the like. */
    long number(SqueueColumn column) {
        return Math.max(0, Objects.requireNonNullElse(Longs.tryParse(text(column)), 0L));
    }

    private @Nullable Long numberAfter(char mark) {
        String id = text(SqueueColumn.DISPLAY_ID);
        int at = id.indexOf(mark);
        return at < 0 ? null : Longs.tryParse(id.substring(at + 1));
    }
}
