package weir.streams.topology.dispatch;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.schemas.Runs;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Run;
import weir.schemas.avro.Spread;
import weir.schemas.avro.TaskCause;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.TaskSet;

/** Sums up an array by the latest attempt of each task. It keeps a few figures per task, not the runs. */
public final class ArrayDigests {
    /** About what one argument of a command can hold. A longer list is of no use, and could outgrow a record. */
    private static final int LONGEST_LIST = 100_000;

    private static final int START_OF_LIST = 200;
    private static final int MOST_CAUSES = 10;

    /** A figure that is not known is NaN, since boxed numbers would take too much memory for a million tasks. */
    private record Task(
            long since,
            JobState state,
            @Nullable String cause,
            boolean complete,
            boolean awaitsGpuFigures,
            double start,
            double end,
            double elapsed,
            double memory,
            double cpuEfficiency,
            double memoryEfficiency,
            double timeEfficiency,
            double gpuEfficiency) {
        static Task of(Run run) {
            return new Task(
                    Runs.since(run),
                    Runs.state(run),
                    causeOf(run),
                    run.getComplete(),
                    Objects.requireNonNullElse(run.getGpus(), 0L) > 0 && NoticeDraft.lacksStatistics(run),
                    figure(run.getStartTime()),
                    figure(run.getEndTime()),
                    figure(run.getStartTime() != null ? run.getElapsedSeconds() : null),
                    figure(run.getMemoryUsedBytes()),
                    figure(run.getCpuEfficiency()),
                    figure(run.getMemoryEfficiency()),
                    figure(run.getTimeEfficiency()),
                    figure(run.getGpuEfficiency()));
        }

        /** The outcomes already count the tasks that were cancelled. */
        private static @Nullable String causeOf(Run run) {
            return FailureCause.of(run)
                    .filter(cause -> cause.kind() != FailureCause.Kind.CANCELLED)
                    .map(cause -> cause.title().intern())
                    .orElse(null);
        }

        private static double figure(@Nullable Number value) {
            return value == null ? Double.NaN : value.doubleValue();
        }
    }

    private final List<@Nullable Task> byId = new ArrayList<>();
    private final BitSet hasOwnRecord = new BitSet();
    private final BitSet requeued = new BitSet();
    private final BitSet everWaited = new BitSet();
    private @Nullable Task leader;

    public static ArrayDigest of(long arrayJobId, Iterable<Run> runs, @Nullable Long expected) {
        var tasks = new ArrayDigests();
        runs.forEach(tasks::add);
        tasks.addUnrecorded();
        return tasks.digest(arrayJobId, expected);
    }

    /** Of two records of one attempt, the one added later counts. */
    void add(Run run) {
        Long id = run.getArrayTaskId();
        String waiting = run.getArrayTasks();
        var task = Task.of(run);
        String queued = run.getArrayTasksQueued();
        if (queued != null) {
            everWaited.or(ids(queued));
        }
        if (run.getJobId() == Runs.leader(run) && (leader == null || task.since() >= leader.since())) {
            leader = task;
        }
        if (id != null && id >= 0 && id <= TaskSet.LARGEST_ID) {
            // A task's own record is newer than the shared one that still lists it.
            put(id.intValue(), task, !hasOwnRecord.get(id.intValue()));
            hasOwnRecord.set(id.intValue());
            if (task.state() == JobState.REQUEUED) {
                requeued.set(id.intValue());
            }
        } else if (waiting != null) {
            BitSet shared = ids(waiting);
            shared.andNot(hasOwnRecord);
            shared.stream().forEach(each -> put(each, task, false));
        }
    }

    /**
     * Counts as cancelled the tasks that once waited and have no record, and returns their number. The task with the
     * array's own id starts last, so once it is complete any other that ran has been heard of.
     */
    int addUnrecorded() {
        if (leader == null || !leader.complete() || !allComplete()) {
            return 0;
        }
        double none = Double.NaN;
        var cancelled = new Task(
                leader.since(), JobState.CANCELLED, null, true, false, none, none, none, none, none, none, none, none);
        int[] unrecorded = everWaited.stream()
                .filter(id -> id >= byId.size() || byId.get(id) == null)
                .toArray();
        Arrays.stream(unrecorded).forEach(id -> put(id, cancelled, true));
        return unrecorded.length;
    }

    private void put(int id, Task task, boolean prevails) {
        while (byId.size() <= id) {
            byId.add(null);
        }
        Task other = byId.get(id);
        if (prevails || other == null || task.since() >= other.since()) {
            byId.set(id, task);
        }
    }

    /** sacct cuts a long list short with dots. What stands before the cut still counts. */
    private static BitSet ids(String waiting) {
        return parsed(waiting)
                .or(() -> parsed(waiting.substring(0, Math.max(0, waiting.lastIndexOf(',')))))
                .orElseGet(BitSet::new);
    }

    private static Optional<BitSet> parsed(String ids) {
        try {
            return Optional.of(TaskSet.parse(ids));
        } catch (IllegalArgumentException cutShort) {
            return Optional.empty();
        }
    }

    private Stream<Task> tasks() {
        return byId.stream().filter(Objects::nonNull);
    }

    /** A requeued task's next attempt is still to be heard of. */
    boolean allComplete() {
        return tasks().allMatch(task -> task.complete() && !task.state().continues());
    }

    boolean allGpusSummarised() {
        return tasks().noneMatch(Task::awaitsGpuFigures);
    }

    ArrayDigest digest(long arrayJobId, @Nullable Long expected) {
        List<Task> tasks = tasks().toList();
        var byState = new EnumMap<JobState, BitSet>(JobState.class);
        var byCause = new TreeMap<String, BitSet>();
        var failed = new BitSet();
        for (int id = 0; id < byId.size(); id++) {
            Task task = byId.get(id);
            if (task != null) {
                byState.computeIfAbsent(task.state(), state -> new BitSet()).set(id);
                if (task.cause() != null) {
                    byCause.computeIfAbsent(task.cause(), cause -> new BitSet()).set(id);
                }
                if (task.state().ended() && task.state() != JobState.COMPLETED) {
                    failed.set(id);
                }
            }
        }
        var digest = new ArrayDigest();
        digest.setArrayJobId(arrayJobId);
        digest.setTaskCount(tasks.size());
        digest.setExpectedTaskCount(expected);
        digest.setStartedCount(
                tasks.stream().filter(task -> !Double.isNaN(task.start())).count());
        digest.setRequeuedCount(requeued.cardinality());
        digest.setOutcomes(byState.entrySet().stream()
                .map(state -> new TaskOutcome(
                        state.getKey().name(), (long) state.getValue().cardinality(), list(state.getValue())))
                .sorted(Comparator.comparingLong(TaskOutcome::getCount).reversed())
                .toList());
        digest.setCauses(byCause.entrySet().stream()
                .sorted(Comparator.comparingInt(cause -> -cause.getValue().cardinality()))
                .limit(MOST_CAUSES)
                .map(cause -> new TaskCause(
                        cause.getKey(),
                        (long) cause.getValue().cardinality(),
                        list(cause.getValue(), LONGEST_LIST / MOST_CAUSES)))
                .toList());
        digest.setFailedTasks(failed.isEmpty() ? null : list(failed));
        var starts = spread(tasks, Task::start);
        var ends = spread(tasks, Task::end);
        digest.setFirstStartTime(starts == null ? null : Long.valueOf((long) starts.getMin()));
        digest.setLastEndTime(ends == null ? null : Long.valueOf((long) ends.getMax()));
        digest.setElapsedSeconds(spread(tasks, Task::elapsed));
        digest.setMemoryUsedBytes(spread(tasks, Task::memory));
        digest.setCpuEfficiency(spread(tasks, Task::cpuEfficiency));
        digest.setMemoryEfficiency(spread(tasks, Task::memoryEfficiency));
        digest.setTimeEfficiency(spread(tasks, Task::timeEfficiency));
        digest.setGpuEfficiency(spread(tasks, Task::gpuEfficiency));
        return digest;
    }

    private static @Nullable Spread spread(List<Task> tasks, ToDoubleFunction<Task> figure) {
        double[] values = tasks.stream()
                .mapToDouble(figure)
                .filter(value -> !Double.isNaN(value))
                .sorted()
                .toArray();
        int count = values.length;
        if (count == 0) {
            return null;
        }
        double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
        return new Spread((long) count, values[0], median, Arrays.stream(values).sum() / count, values[count - 1]);
    }

    private static String list(BitSet ids) {
        return list(ids, LONGEST_LIST);
    }

    private static String list(BitSet ids, int longest) {
        String text = TaskSet.format(ids);
        return text.length() <= longest ? text : text.substring(0, text.lastIndexOf(',', START_OF_LIST) + 1) + "…";
    }
}
