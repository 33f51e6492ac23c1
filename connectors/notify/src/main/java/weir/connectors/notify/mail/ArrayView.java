package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import weir.connectors.notify.mail.Headline.Tone;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.ArrayDigest;
import weir.streams.views.report.ArraySummary;

/** A whole array's outcomes and spreads, for a template. */
record ArrayView(ArrayDigest digest) {

    Map<String, Object> values() {
        var summary = new ArraySummary(digest);
        List<ArraySummary.Range> ranges = summary.ranges();
        return Map.of(
                "outcomes",
                summary.outcomes().stream().map(this::outcome).toList(),
                "has_causes",
                !digest.getCauses().isEmpty(),
                "causes",
                summary.causes().stream().map(ArrayView::cause).toList(),
                "failed_tasks",
                requireNonNullElse(digest.getFailedTasks(), ""),
                "has_spreads",
                !ranges.isEmpty(),
                "spread_heading",
                ArraySummary.Range.HEADING,
                "spreads",
                ranges.stream().map(ArrayView::spread).toList());
    }

    static String colour(String state) {
        return switch (state) {
            case "COMPLETED" -> Tone.GOOD.colour();
            case "CANCELLED", "PREEMPTED", "REQUEUED" -> Tone.WARNING.colour();
            case "", "PENDING", "RUNNING", "SUSPENDED", "COMPLETING" -> Tone.NEUTRAL.colour();
            default -> Tone.BAD.colour();
        };
    }

    private Map<String, String> outcome(ArraySummary.Tally outcome) {
        return Map.of(
                "state",
                outcome.name(),
                "count",
                Words.number(outcome.count()),
                "tasks",
                outcome.tasks(),
                "line",
                outcome.line(),
                "share",
                Math.max(1, Math.round(100.0 * outcome.count() / digest.getTaskCount())) + "%",
                "colour",
                colour(outcome.name()));
    }

    private static Map<String, String> cause(ArraySummary.Tally cause) {
        return Map.of(
                "cause",
                cause.name(),
                "count",
                Words.count(cause.count(), "task"),
                "noun",
                cause.count() == 1 ? "task" : "tasks",
                "tasks",
                cause.tasks(),
                "line",
                cause.line());
    }

    private static Map<String, String> spread(ArraySummary.Range range) {
        return Map.of(
                "label",
                range.label(),
                "min",
                range.min(),
                "median",
                range.median(),
                "mean",
                range.mean(),
                "max",
                range.max(),
                "basis",
                range.basis(),
                "line",
                range.line());
    }
}
