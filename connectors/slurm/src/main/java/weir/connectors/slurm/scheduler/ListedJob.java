package weir.connectors.slurm.scheduler;

import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.TaskSet;

/**
 * One job record as squeue printed it. Its text has one character for each byte.
 *
 * @param leader the id of its array or heterogeneous job, or its own
 * @param index the task's id or the component's offset, or else -1
 * @param tasks for {@link Form#TASKS}, such as 3-9%2
 * @param uid -1 if the listing has no owners
 * @param columns each column's place among the values
 */
public record ListedJob(
        long id,
        long leader,
        Form form,
        int index,
        String tasks,
        long uid,
        String state,
        Map<String, Integer> columns,
        List<String> values) {
    /** Slurm's base states, except the first. */
    private static final Set<String> NOT_PENDING = EnumSet.range(JobState.RUNNING, JobState.OUT_OF_MEMORY).stream()
            .map(JobState::name)
            .collect(Collectors.toUnmodifiableSet());

    public enum Form {
        PLAIN,
        TASK,
        /** The record that an array's tasks share until each gets its own. */
        TASKS,
        COMPONENT
    }

    /** A state such as COMPLETING is a flag, which can stand on a pending job. */
    public static boolean mayBePending(String state) {
        return !NOT_PENDING.contains(state);
    }

    public String value(String column) {
        Integer at = columns.get(column);
        if (at == null) {
            throw new IllegalArgumentException("squeue was not asked for " + column);
        }
        return values.get(at);
    }

    public boolean isOfArray() {
        return form == Form.TASK || form == Form.TASKS;
    }

    /** The ids of the tasks that it stands for. */
    public BitSet taskIds() {
        if (form == Form.TASKS) {
            return TaskSet.parse(tasks);
        }
        var one = new BitSet();
        one.set(index);
        return one;
    }

    public ListedJob asTask(int task) {
        return new ListedJob(id, leader, Form.TASK, task, "", uid, state, columns, values);
    }

    public ListedJob asTasks(String text) {
        return new ListedJob(id, leader, Form.TASKS, -1, text, uid, state, columns, values);
    }
}
