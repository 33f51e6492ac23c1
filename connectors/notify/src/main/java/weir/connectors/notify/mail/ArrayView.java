package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleFunction;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.Headline.Tone;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Spread;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;

/** A whole array's outcomes and spreads, for a template. */
record ArrayView(ArrayDigest digest) {
    private static final TextTable OUTCOMES = new TextTable(1, -14, 7);
    private static final TextTable SPREADS = new TextTable(1, -18, 11, 11, 11);
    private static final int LONGEST_TASK_LIST = 120;

    Map<String, Object> values() {
        DoubleFunction<String> percent = value -> String.format(Locale.ROOT, "%.1f%%", value);
        var spreads = new ArrayList<Map<String, String>>();
        add(spreads, "Run time", digest.getElapsedSeconds(), value -> SlurmTime.formatDuration(Math.round(value)));
        add(spreads, "Memory", digest.getMemoryUsedBytes(), value -> Size.readable(Math.round(value)));
        add(spreads, "CPU efficiency", digest.getCpuEfficiency(), percent);
        add(spreads, "Memory efficiency", digest.getMemoryEfficiency(), percent);
        add(spreads, "GPU utilisation", digest.getGpuEfficiency(), percent);
        add(spreads, "Time limit used", digest.getTimeEfficiency(), percent);
        return Map.of(
                "outcomes", digest.getOutcomes().stream().map(this::outcome).toList(),
                "failed_tasks", requireNonNullElse(digest.getFailedTasks(), ""),
                "has_spreads", !spreads.isEmpty(),
                "spread_heading", SPREADS.line("", "Lowest", "Median", "Highest"),
                "spreads", spreads);
    }

    static String colour(String state) {
        return switch (state) {
            case "COMPLETED" -> Tone.GOOD.colour();
            case "CANCELLED", "PREEMPTED", "REQUEUED" -> Tone.WARNING.colour();
            case "", "PENDING", "RUNNING", "SUSPENDED", "COMPLETING" -> Tone.NEUTRAL.colour();
            default -> Tone.BAD.colour();
        };
    }

    private Map<String, String> outcome(TaskOutcome outcome) {
        String tasks = outcome.getTasks();
        if (tasks.length() > LONGEST_TASK_LIST) {
            tasks = tasks.substring(0, tasks.lastIndexOf(',', LONGEST_TASK_LIST) + 1) + "…";
        }
        String count = Words.number(outcome.getCount());
        return Map.of(
                "state",
                outcome.getState(),
                "count",
                count,
                "tasks",
                tasks,
                "line",
                OUTCOMES.line(outcome.getState(), count, "  " + tasks),
                "share",
                Math.max(1, Math.round(100.0 * outcome.getCount() / digest.getTaskCount())) + "%",
                "colour",
                colour(outcome.getState()));
    }

    private void add(
            List<Map<String, String>> rows, String label, @Nullable Spread spread, DoubleFunction<String> format) {
        if (spread == null) {
            return;
        }
        String min = format.apply(spread.getMin());
        String median = format.apply(spread.getMedian());
        String max = format.apply(spread.getMax());
        String basis =
                spread.getCount() < digest.getStartedCount() ? "of " + Words.count(spread.getCount(), "task") : "";
        rows.add(Map.of(
                "label", label,
                "min", min,
                "median", median,
                "mean", format.apply(spread.getMean()),
                "max", max,
                "basis", basis,
                "line", SPREADS.line(label, min, median, max, " " + basis)));
    }
}
