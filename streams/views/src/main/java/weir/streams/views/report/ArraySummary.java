package weir.streams.views.report;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Spread;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;

/** A whole array in words, the same in its mail, its report and its page. */
public record ArraySummary(ArrayDigest digest) {
    private static final TextTable OUTCOMES = new TextTable(1, -14, 7);
    private static final TextTable SPREADS = new TextTable(1, -18, 11, 11, 11);
    private static final int LONGEST_TASK_LIST = 120;

    /**
     * @param name a state, or a cause such as "ran out of memory"
     * @param tasks cut short if it is long
     * @param line all three, for plain text
     */
    public record Tally(String name, long count, String tasks, String line) {}

    /** @param basis empty if every task that started has the figure */
    public record Range(String label, String min, String median, String mean, String max, String basis) {
        public static final String HEADING = SPREADS.line("", "Lowest", "Median", "Highest");

        public String line() {
            return SPREADS.line(label, min, median, max, " " + basis);
        }
    }

    /** Whether every task is known to have ended. */
    public boolean isOver() {
        return digest.getTaskCount() > 0
                && digest.getTaskCount() >= requireNonNullElse(digest.getExpectedTaskCount(), 0L)
                && digest.getOutcomes().stream().allMatch(outcome -> hasEnded(outcome.getState()));
    }

    public long tasks(JobState state) {
        return digest.getOutcomes().stream()
                .filter(outcome -> outcome.getState().equals(state.name()))
                .mapToLong(TaskOutcome::getCount)
                .sum();
    }

    /** The tasks that ended in any other way than COMPLETED or CANCELLED. */
    public long failed() {
        return ended() - tasks(JobState.COMPLETED) - tasks(JobState.CANCELLED);
    }

    /** Completes "Array 8 ...". */
    public String title() {
        long all = digest.getTaskCount();
        long completed = tasks(JobState.COMPLETED);
        long cancelled = tasks(JobState.CANCELLED);
        if (!isOver()) {
            return "has " + Words.number(all - ended()) + " of " + Words.count(all, "task") + " still to end"
                    + (failed() == 0 ? "" : ", and " + Words.number(failed()) + " failed");
        }
        if (completed == all) {
            return "completed";
        }
        if (cancelled == all) {
            return digest.getStartedCount() == 0 ? "was cancelled before it ran" : "was cancelled";
        }
        String how = failed() == 0 ? " cancelled" : cancelled == 0 ? " failed" : " failed or cancelled";
        return "ended, " + Words.number(all - completed) + " of " + Words.count(all, "task") + how;
    }

    /** The sentences that follow the title. May be empty. */
    public String lead() {
        long all = digest.getTaskCount();
        if (!isOver()) {
            return "";
        }
        if (tasks(JobState.CANCELLED) == all) {
            return digest.getStartedCount() == 0
                    ? "None of its " + Words.count(all, "task") + " started."
                    : Words.number(digest.getStartedCount()) + " of its " + Words.count(all, "task") + " had started.";
        }
        Long first = digest.getFirstStartTime();
        Long last = digest.getLastEndTime();
        String took = first == null || last == null
                ? ""
                : "It took " + Words.span(Math.max(1, last - first)) + " from the first start to the last end.";
        return tasks(JobState.COMPLETED) < all
                ? took
                : ((all == 1 ? "Its one task" : "All " + Words.number(all) + " tasks") + " completed. " + took).strip();
    }

    public List<Tally> outcomes() {
        return digest.getOutcomes().stream()
                .map(outcome -> {
                    String tasks = shorten(outcome.getTasks());
                    return new Tally(
                            outcome.getState(),
                            outcome.getCount(),
                            tasks,
                            OUTCOMES.line(outcome.getState(), Words.number(outcome.getCount()), "  " + tasks));
                })
                .toList();
    }

    public List<Tally> causes() {
        return digest.getCauses().stream()
                .map(cause -> {
                    String tasks = shorten(cause.getTasks());
                    return new Tally(
                            cause.getCause(),
                            cause.getCount(),
                            tasks,
                            Words.count(cause.getCount(), "task") + " " + cause.getCause()
                                    + (cause.getCount() == 1 ? ": task " : ": tasks ") + tasks);
                })
                .toList();
    }

    /** The option that runs again the tasks that did not complete. Null if there are none. */
    public @Nullable String rerun() {
        return digest.getFailedTasks() == null ? null : "--array=" + digest.getFailedTasks();
    }

    public List<Range> ranges() {
        DoubleFunction<String> percent = value -> String.format(Locale.ROOT, "%.1f%%", value);
        var ranges = new ArrayList<Range>();
        add(ranges, "Run time", digest.getElapsedSeconds(), value -> SlurmTime.formatDuration(Math.round(value)));
        add(ranges, "Memory", digest.getMemoryUsedBytes(), value -> Size.readable(Math.round(value)));
        add(ranges, "CPU efficiency", digest.getCpuEfficiency(), percent);
        add(ranges, "Memory efficiency", digest.getMemoryEfficiency(), percent);
        add(ranges, "GPU utilisation", digest.getGpuEfficiency(), percent);
        add(ranges, "Time limit used", digest.getTimeEfficiency(), percent);
        return ranges;
    }

    /** For a terminal, without the title and the lead. */
    public String text() {
        var sections = new ArrayList<String>();
        if (!digest.getCauses().isEmpty()) {
            sections.add(section("What went wrong", causes().stream().map(Tally::line)));
        }
        sections.add(section("Tasks", outcomes().stream().map(Tally::line)));
        if (rerun() != null) {
            sections.add(section("To run again the tasks that did not complete, give sbatch:", Stream.of(rerun())));
        }
        if (!ranges().isEmpty()) {
            sections.add(section("  " + Range.HEADING, ranges().stream().map(Range::line)));
        }
        return String.join("\n", sections);
    }

    private static String section(String heading, Stream<String> lines) {
        return lines.map(line -> "  " + line + "\n").collect(joining("", heading + "\n", ""));
    }

    private long ended() {
        return digest.getOutcomes().stream()
                .filter(outcome -> hasEnded(outcome.getState()))
                .mapToLong(TaskOutcome::getCount)
                .sum();
    }

    private static boolean hasEnded(String state) {
        return JobState.parse(state).filter(JobState::ended).isPresent();
    }

    private static String shorten(String tasks) {
        return tasks.length() <= LONGEST_TASK_LIST
                ? tasks
                : tasks.substring(0, tasks.lastIndexOf(',', LONGEST_TASK_LIST) + 1) + "…";
    }

    private void add(List<Range> ranges, String label, @Nullable Spread spread, DoubleFunction<String> format) {
        if (spread != null) {
            ranges.add(new Range(
                    label,
                    format.apply(spread.getMin()),
                    format.apply(spread.getMedian()),
                    format.apply(spread.getMean()),
                    format.apply(spread.getMax()),
                    spread.getCount() < digest.getStartedCount()
                            ? "of " + Words.count(spread.getCount(), "task")
                            : ""));
        }
    }
}
