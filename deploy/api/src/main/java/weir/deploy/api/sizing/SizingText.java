package weir.deploy.api.sizing;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.StringJoiner;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.streams.views.sizing.Sizing;
import weir.streams.views.sizing.Suggestion;

/** Writes what to ask for, for a terminal or as JSON. */
record SizingText(SizingAnswers.Sized answer) {
    String text() {
        var text = new StringJoiner("\n\n", "", "\n");
        for (Sizing sizing : answer.series()) {
            Sizing.Series series = sizing.series();
            text.add(PlainText.line(requireNonNullElse(series.name(), "(no name)") + ", of "
                    + requireNonNullElse(series.user(), "an unknown user") + " on " + series.cluster()));
            if (sizing.hasAdvice()) {
                text.add(indented(String.join("\n", sizing.sbatch())));
            }
            text.add(indented(Words.wrap(sizing.summary())));
            if (sizing.hasAdvice()) {
                text.add(indented(Words.wrap("Memory: " + sizing.memory().text())));
                text.add(indented(Words.wrap("Time: " + sizing.time().text())));
                text.add(indented(Words.wrap("Cores: " + sizing.cores().text())));
            }
        }
        var closing = new StringJoiner(" ");
        if (answer.series().isEmpty()) {
            closing.add(answer.nothing());
        }
        closing.add(answer.basis());
        answer.notes().forEach(closing::add);
        return text.add(Words.wrap(closing.toString())).toString();
    }

    String json() {
        ObjectNode json = Json.MAPPER
                .createObjectNode()
                .put("start", answer.period().start())
                .put("end", answer.period().end())
                .put("array_job_id", answer.array());
        var all = json.putArray("series");
        for (Sizing sizing : answer.series()) {
            ObjectNode entry = all.addObject()
                    .put("cluster", sizing.series().cluster())
                    .put("user_name", sizing.series().user())
                    .put("job_name", sizing.series().name())
                    .put("runs", sizing.runs())
                    .put("completed", sizing.completed())
                    .put("out_of_memory", sizing.outOfMemory())
                    .put("timed_out", sizing.timedOut())
                    .put("nodes", sizing.nodes())
                    .put("fitted", sizing.hasAdvice() ? Long.valueOf(sizing.fitted()) : null)
                    .put("summary", sizing.summary());
            sizing.sbatch().forEach(entry.putArray("sbatch")::add);
            put(entry.putObject("memory"), sizing.memory());
            put(entry.putObject("time"), sizing.time());
            put(entry.putObject("cores"), sizing.cores());
        }
        var notes = json.putArray("notes");
        if (answer.series().isEmpty()) {
            notes.add(answer.nothing());
        }
        answer.notes().forEach(notes::add);
        return Json.write(json) + "\n";
    }

    private static void put(ObjectNode json, Suggestion suggestion) {
        boolean known = suggestion.advised() != null;
        json.put("advised", suggestion.advised())
                .put("asked", suggestion.asked())
                .put("option", suggestion.option())
                .put("measured", known ? Long.valueOf(suggestion.measured()) : null)
                .put("fitted", known ? Long.valueOf(suggestion.fitted()) : null)
                .put("text", suggestion.text());
    }

    private static String indented(String lines) {
        return lines.indent(2).stripTrailing();
    }
}
