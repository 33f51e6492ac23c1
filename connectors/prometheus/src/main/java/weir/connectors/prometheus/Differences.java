package weir.connectors.prometheus;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Js1;

/** Compares two jobstats strings by value. Equal summaries are seldom equal strings, as gzip stores the time. */
public final class Differences {
    private Differences() {}

    /** One line for each value that differs. */
    public static List<String> between(String stored, String own) {
        var theirs = JobSummary.decode(stored);
        var ours = JobSummary.decode(own);
        if (theirs.isEmpty() || ours.isEmpty()) {
            return stored.equals(own) ? List.of() : List.of("stored " + kind(stored) + ", Weir " + kind(own));
        }
        var ourJson = Js1.json(ours.get());
        if (theirs.get().gpus() == null) {
            ourJson.remove("gpus");
        }
        var lines = new ArrayList<String>();
        compare("", Js1.json(theirs.get()), ourJson, lines);
        return lines;
    }

    private static void compare(String path, JsonNode stored, JsonNode own, List<String> lines) {
        if (stored.isObject() && own.isObject()) {
            var keys = new TreeSet<String>();
            stored.fieldNames().forEachRemaining(keys::add);
            own.fieldNames().forEachRemaining(keys::add);
            for (String key : keys) {
                String longer = path.isEmpty() && key.equals("nodes") ? "" : (path + " " + key).strip();
                compare(longer, stored.path(key), own.path(key), lines);
            }
        } else if (!stored.isNumber()
                || !own.isNumber()
                || stored.decimalValue().compareTo(own.decimalValue()) != 0) {
            lines.add(path + ": stored " + show(stored) + ", Weir " + show(own));
        }
    }

    private static String show(JsonNode value) {
        if (value.isNumber()) {
            return value.decimalValue().toPlainString();
        }
        return value.isMissingNode() ? "nothing" : "samples";
    }

    private static String kind(String summary) {
        if (JobSummary.decode(summary).isPresent()) {
            return "a summary";
        }
        return JobSummary.isSound(summary) ? summary : "a damaged summary";
    }
}
