package weir.streams.views.waits;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.Tres;
import weir.streams.views.index.RunSize;

/**
 * The jobs that wait, by their reason. Counts are of tasks, so an array counts as many.
 *
 * @param groups those that need somebody to act first, and then the largest
 */
public record ExplainedQueue(long waiting, long running, List<Group> groups) {
    private static final int BYTES_PER_LINE = 1200;

    /** @param reason as Slurm gives it; null if it has not been heard */
    public record Group(@Nullable String reason, QueueReason explanation, List<Job> jobs) {
        public long tasks() {
            return jobs.stream().mapToLong(Job::tasks).sum();
        }

        public String label() {
            return ExplainedQueue.label(reason);
        }

        /** With the job's id in its commands, if there is only one. */
        public String remedy() {
            return jobs.size() > 1
                    ? explanation.remedyFor("JOBID")
                    : explanation.remedyFor(jobs.get(0).run());
        }
    }

    /**
     * One job, or the waiting tasks of one array.
     *
     * @param waited seconds since it became eligible or, if it is not, since its submission
     * @param start the range in words, or why there is none
     */
    public record Job(
            Run run, long tasks, long waited, @Nullable StartRange range, String start) {
        /** The name, or else the uid. */
        public @Nullable String user() {
            return Runs.owner(run);
        }

        /** What the range rests on. Null if there is none. */
        public @Nullable String basis() {
            return range == null ? null : Words.count(range.jobs(), "job") + " of the same " + range.similar();
        }

        /** Such as "4 CPUs, 8G, 1 GPU, 2 h". */
        public String request() {
            var asked = Tres.parse(run.getReqTres());
            Long cpus = run.getReqCpus() != null ? run.getReqCpus() : asked.cpus();
            Long memory = asked.memoryBytes();
            Long minutes = run.getTimeLimitMinutes();
            return Stream.of(
                            cpus == null ? null : Words.count(cpus, "CPU"),
                            memory == null || memory == 0 ? null : Size.format(memory),
                            asked.gpus() == 0 ? null : Words.count(asked.gpus(), "GPU"),
                            minutes == null ? null : Words.span(60 * minutes))
                    .filter(Objects::nonNull)
                    .collect(joining(", "));
        }
    }

    /** Slurm's reason, or a word for none. */
    public static String label(@Nullable String reason) {
        return requireNonNullElse(reason, "Unknown");
    }

    /** A whole sentence. */
    public String summary() {
        String first = waiting == 0 ? "No job is" : Words.count(waiting, "job") + (waiting == 1 ? " is" : " are");
        return first + " waiting"
                + (running == 0
                        ? "."
                        : ", and " + Words.number(running) + (running == 1 ? " is" : " are") + " running.");
    }

    /**
     * @param history is asked only if some job can have a range
     * @param reserve is told how many more bytes are kept, and may throw to end the work
     */
    public static ExplainedQueue of(
            Iterator<Run> unfinished, Supplier<WaitHistory> history, long now, LongConsumer reserve) {
        var byReason = new HashMap<@Nullable String, List<Run>>();
        long running = 0;
        while (unfinished.hasNext()) {
            Run run = unfinished.next();
            if (Runs.state(run) == JobState.PENDING) {
                reserve.accept(RunSize.of(run) + BYTES_PER_LINE);
                byReason.computeIfAbsent(run.getReason(), absent -> new ArrayList<>())
                        .add(run);
            } else if (Runs.state(run) == JobState.RUNNING) {
                running++;
            }
        }
        Supplier<WaitHistory> once = Suppliers.memoize(history::get);
        var groups = new ArrayList<Group>();
        byReason.forEach((reason, runs) -> {
            QueueReason explanation = QueueReason.of(reason);
            groups.add(new Group(
                    reason,
                    explanation,
                    runs.stream()
                            .map(run -> job(run, explanation.outlook(), once, now))
                            .toList()));
        });
        groups.sort(Comparator.comparing((Group group) -> group.explanation().outlook())
                .thenComparingLong(group -> -group.tasks())
                .thenComparing(Group::label));
        return new ExplainedQueue(groups.stream().mapToLong(Group::tasks).sum(), running, groups);
    }

    private static Job job(Run run, QueueReason.Outlook outlook, Supplier<WaitHistory> history, long now) {
        long eligible = requireNonNullElse(run.getEligibleTime(), Runs.since(run));
        long tasks = tasks(run);
        long queued = Math.max(0, now - Runs.since(run));
        if (outlook == QueueReason.Outlook.BLOCKED) {
            return new Job(run, tasks, queued, null, "not until this is changed");
        }
        if (eligible > now && outlook == QueueReason.Outlook.LATER) {
            return new Job(run, tasks, queued, null, "not for " + StartRange.span(eligible - now));
        }
        if (outlook == QueueReason.Outlook.LATER || run.getReservation() != null) {
            return new Job(run, tasks, queued, null, "past waits cannot tell");
        }
        long waited = Math.max(0, now - eligible);
        WaitHistory.Forecast forecast = history.get().forecast(run, waited);
        StartRange range = forecast.range();
        return new Job(run, tasks, waited, range, range != null ? range.words() : String.valueOf(forecast.tooFew()));
    }

    private static long tasks(Run run) {
        try {
            return run.getArrayTasks() == null
                    ? 1
                    : Math.max(1, TaskSet.parse(run.getArrayTasks()).cardinality());
        } catch (IllegalArgumentException cutShortBySacct) {
            return 1;
        }
    }
}
