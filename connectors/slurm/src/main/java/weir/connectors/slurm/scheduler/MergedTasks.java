package weir.connectors.slurm.scheduler;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.TaskSet;

/**
 * Takes apart what squeue merges. A waiting task that has a record of its own, as after a requeue, is shown within its
 * array's line. That line then lacks the array's limit, and lists the reasons of both. Asked for by its own job id, the
 * task gets a line of its own. Asking for every task by --array could print millions of lines.
 */
final class MergedTasks {
    private static final Logger log = LoggerFactory.getLogger(MergedTasks.class);

    /** squeue compares each job with each id. */
    private static final int MOST_ASKED = 1000;

    private static final Pattern ADDED_REASONS = Pattern.compile("(,[A-Za-z]+)++$");

    /** Asks squeue about these job ids. */
    interface ById {
        List<QueuedJob> list(Collection<Long> jobIds) throws IOException, InterruptedException;
    }

    /** @param merged the ids of tasks that are in their array's line, whether or not their own is among the jobs */
    record Separated(List<QueuedJob> jobs, Set<Long> merged) {}

    private record Task(long array, long index) {}

    private final ById squeue;
    private final Function<String, Optional<Run>> ledger;
    private Map<Long, QueuedJob> lastLines = Map.of();

    /** By array, such as %2. */
    private Map<Long, String> limits = Map.of();

    private long lastAsked;

    MergedTasks(ById squeue, Function<String, Optional<Run>> ledger) {
        this.squeue = squeue;
        this.ledger = ledger;
    }

    /**
     * @param unlisted unfinished runs that have no line
     * @param asked ids that somebody waits for, any of which may be such a task's
     */
    Separated separate(String cluster, List<QueuedJob> listed, List<Run> unlisted, Set<Long> asked)
            throws InterruptedException {
        var jobs = new LinkedHashMap<Long, QueuedJob>();
        listed.forEach(job -> jobs.put(job.jobId(), job));
        Map<Long, BitSet> suspects = linesWithoutLimit(cluster, listed);

        var merged = new HashMap<Long, Task>();
        lastLines.forEach((id, job) -> note(merged, id, job.leader(), job.arrayTaskId()));
        unlisted.forEach(run -> note(merged, run.getJobId(), Runs.leader(run), run.getArrayTaskId()));
        merged.entrySet().removeIf(task -> jobs.containsKey(task.getKey()) || !isAmong(suspects, task.getValue()));

        var wanted = new HashSet<>(merged.keySet());
        if (!suspects.isEmpty()) {
            // Older releases refuse the whole list for one id that is too large.
            asked.stream()
                    .filter(id -> !jobs.containsKey(id) && id <= Integer.MAX_VALUE)
                    .forEach(wanted::add);
        }
        for (QueuedJob job : ask(wanted)) {
            if (job.arrayTaskId() != null && jobs.putIfAbsent(job.jobId(), job) == null) {
                note(merged, job.jobId(), job.leader(), job.arrayTaskId());
            }
        }
        merged.values().removeIf(task -> !isAmong(suspects, task));
        merged.forEach((id, task) -> {
            QueuedJob last = lastLines.get(id);
            if (last != null && last.pending()) {
                jobs.putIfAbsent(id, last);
            }
            requireNonNull(suspects.get(task.array())).clear((int) task.index());
        });
        merged.values().stream()
                .map(Task::array)
                .distinct()
                .forEach(array ->
                        jobs.computeIfPresent(array, (id, line) -> restored(line, requireNonNull(suspects.get(id)))));
        lastLines = jobs.values().stream()
                .filter(job -> job.arrayTaskId() != null)
                .collect(toMap(QueuedJob::jobId, job -> job));
        return new Separated(List.copyOf(jobs.values()), merged.keySet());
    }

    /** By array, the tasks of each line that may have been merged. It notes the limits of the others. */
    private Map<Long, BitSet> linesWithoutLimit(String cluster, List<QueuedJob> listed) {
        var suspects = new HashMap<Long, BitSet>();
        var known = new HashMap<Long, String>();
        for (QueuedJob job : listed) {
            String tasks = job.arrayTasks();
            if (tasks == null || !job.pending()) {
                continue;
            }
            String limit = limitIn(tasks);
            if (limit.isEmpty()) {
                suspects.put(job.jobId(), job.waitingTasks());
                limit = limits.get(job.jobId());
            }
            known.put(
                    job.jobId(),
                    limit != null
                            ? limit
                            : ledger.apply(job.runKey(cluster))
                                    .map(Run::getArrayTasks)
                                    .map(MergedTasks::limitIn)
                                    .orElse(""));
        }
        known.values().removeIf(String::isEmpty);
        limits = known;
        return suspects;
    }

    /** They take turns if there are too many. */
    private List<QueuedJob> ask(Set<Long> wanted) throws InterruptedException {
        List<Long> ids = wanted.stream()
                .sorted(Comparator.comparing((Long id) -> id <= lastAsked).thenComparingLong(id -> id))
                .limit(MOST_ASKED)
                .toList();
        if (ids.isEmpty()) {
            return List.of();
        }
        lastAsked = ids.get(ids.size() - 1);
        try {
            return squeue.list(ids);
        } catch (IOException e) {
            // squeue also fails for a single id that it does not know.
            log.debug("squeue listed none of {}", ids, e);
            return List.of();
        }
    }

    private QueuedJob restored(QueuedJob line, BitSet tasks) {
        if (tasks.isEmpty()) {
            return line;
        }
        return line.with(
                        SqueueColumn.DISPLAY_ID,
                        line.jobId() + "_[" + TaskSet.format(tasks, 0) + limits.getOrDefault(line.jobId(), "") + "]")
                .with(SqueueColumn.REASON, ADDED_REASONS.matcher(line.reason()).replaceFirst(""));
    }

    private static void note(Map<Long, Task> tasks, long jobId, long array, @Nullable Long index) {
        if (index != null && index >= 0 && index <= TaskSet.LARGEST_ID) {
            tasks.put(jobId, new Task(array, index));
        }
    }

    private static boolean isAmong(Map<Long, BitSet> lines, Task task) {
        BitSet tasks = lines.get(task.array());
        return tasks != null && tasks.get((int) task.index());
    }

    private static String limitIn(String tasks) {
        int mark = tasks.indexOf('%');
        return mark < 0 ? "" : tasks.substring(mark);
    }
}
