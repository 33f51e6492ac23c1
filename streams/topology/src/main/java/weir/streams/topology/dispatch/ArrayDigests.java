package weir.streams.topology.dispatch;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Run;
import weir.schemas.avro.Spread;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.TaskSet;

/** Sums up an array by the latest attempt of each task. It keeps a few figures per task, not the runs. */
public final class ArrayDigests {
    private record Task(
            long since,
            JobState state,
            boolean complete,
            boolean awaitsGpuFigures,
            @Nullable Long start,
            @Nullable Long end,
            @Nullable Long elapsed,
            @Nullable Long memory,
            @Nullable Double cpuEfficiency,
            @Nullable Double memoryEfficiency,
            @Nullable Double timeEfficiency,
            @Nullable Double gpuEfficiency) {

        static Task of(Run run) {
            boolean ran = run.getStartTime() != null;
            return new Task(
                    Runs.since(run),
                    Runs.state(run),
                    run.getComplete(),
                    Objects.requireNonNullElse(run.getGpus(), 0L) > 0 && NoticeDraft.lacksStatistics(run),
                    run.getStartTime(),
                    run.getEndTime(),
                    ran ? run.getElapsedSeconds() : null,
                    run.getMemoryUsedBytes(),
                    run.getCpuEfficiency(),
                    run.getMemoryEfficiency(),
                    run.getTimeEfficiency(),
                    run.getGpuEfficiency());
        }
    }

    private final Map<Integer, Task> ownRecords = new HashMap<>();
    private final Map<Integer, Task> sharedRecords = new HashMap<>();
    private final BitSet requeued = new BitSet();

    public static ArrayDigest of(long arrayJobId, Iterable<Run> runs, @Nullable Long expected) {
        var tasks = new ArrayDigests();
        runs.forEach(tasks::add);
        return tasks.digest(arrayJobId, expected);
    }

    void add(Run run) {
        Long id = run.getArrayTaskId();
        String waiting = run.getArrayTasks();
        var task = Task.of(run);
        if (id != null && id <= TaskSet.LARGEST_ID) {
            ownRecords.merge(id.intValue(), task, ArrayDigests::later);
            if (task.state() == JobState.REQUEUED) {
                requeued.set(id.intValue());
            }
        } else if (waiting != null) {
            ids(waiting).stream().forEach(each -> sharedRecords.merge(each, task, ArrayDigests::later));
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

    private static Task later(Task one, Task other) {
        return other.since() >= one.since() ? other : one;
    }

    /** A task's own record is newer than the shared one that still lists it. */
    private Map<Integer, Task> tasks() {
        ownRecords.keySet().forEach(sharedRecords::remove);
        var all = new HashMap<>(sharedRecords);
        all.putAll(ownRecords);
        return all;
    }

    /** A requeued task's next attempt is still to be heard of. */
    boolean allComplete() {
        return tasks().values().stream()
                .allMatch(task -> task.complete() && !task.state().continues());
    }

    boolean allGpusSummarised() {
        return ownRecords.values().stream().noneMatch(Task::awaitsGpuFigures);
    }

    ArrayDigest digest(long arrayJobId, @Nullable Long expected) {
        var byId = tasks();
        var tasks = List.copyOf(byId.values());
        var byState = new EnumMap<JobState, BitSet>(JobState.class);
        var failed = new BitSet();
        byId.forEach((id, task) -> {
            byState.computeIfAbsent(task.state(), state -> new BitSet()).set(id);
            failed.set(id, task.state().ended() && task.state() != JobState.COMPLETED);
        });
        var digest = new ArrayDigest();
        digest.setArrayJobId(arrayJobId);
        digest.setTaskCount(tasks.size());
        digest.setExpectedTaskCount(expected);
        digest.setStartedCount(
                tasks.stream().filter(task -> task.start() != null).count());
        digest.setRequeuedCount(requeued.cardinality());
        digest.setOutcomes(byState.entrySet().stream()
                .map(state -> new TaskOutcome(
                        state.getKey().name(), (long) state.getValue().cardinality(), TaskSet.format(state.getValue())))
                .sorted(Comparator.comparingLong(TaskOutcome::getCount).reversed())
                .toList());
        digest.setFailedTasks(failed.isEmpty() ? null : TaskSet.format(failed));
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

    private static @Nullable Spread spread(List<Task> tasks, Function<Task, @Nullable Number> figure) {
        double[] values = tasks.stream()
                .map(figure)
                .filter(Objects::nonNull)
                .mapToDouble(Number::doubleValue)
                .sorted()
                .toArray();
        int count = values.length;
        if (count == 0) {
            return null;
        }
        double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
        return new Spread((long) count, values[0], median, Arrays.stream(values).sum() / count, values[count - 1]);
    }
}
