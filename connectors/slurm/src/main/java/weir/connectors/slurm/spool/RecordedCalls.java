package weir.connectors.slurm.spool;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import weir.connectors.runtime.text.Json;

/**
 * Reads hook calls recorded on a real cluster: a JSON object on each line, with {@code argv}, {@code env}, and either
 * {@code time} in seconds or {@code time_us}.
 */
public final class RecordedCalls {

    private RecordedCalls() {}

    /** Closes the stream. */
    public static List<Call> read(InputStream in) throws IOException {
        try (in;
                MappingIterator<JsonNode> lines =
                        Json.MAPPER.readerFor(JsonNode.class).readValues(in)) {
            return lines.readAll().stream().map(RecordedCalls::call).toList();
        }
    }

    private static Call call(JsonNode line) {
        var arguments = new ArrayList<String>();
        line.path("argv").forEach(argument -> arguments.add(argument.asText()));
        // Some recordings begin with the program's own path.
        if (!arguments.isEmpty() && arguments.get(0).startsWith("/")) {
            arguments.remove(0);
        }
        var env = new HashMap<String, String>();
        line.path("env")
                .properties()
                .forEach(variable ->
                        env.put(variable.getKey(), variable.getValue().asText()));
        env.remove("PATH");
        long micros = line.has("time_us")
                ? line.get("time_us").asLong()
                : Math.round(line.required("time").asDouble() * 1e6);
        return new Call(Instant.EPOCH.plus(micros, ChronoUnit.MICROS), arguments, env);
    }
}
