package weir.deploy.cli.waiting;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.WaitOutcome;

/** Prints a stream of wait events. It remembers what it has said, because each new connection repeats the present. */
final class WaitPrinter {
    private static final JsonFactory JSON = new JsonFactory();

    private final Terminal terminal;
    private final Goal goal;
    private final Map<String, String> said = new HashMap<>();

    WaitPrinter(Terminal terminal, Goal goal) {
        this.terminal = terminal;
        this.goal = goal;
    }

    /** Empty if the stream ended before the wait did. */
    Optional<WaitOutcome> follow(BufferedReader events) throws IOException {
        String event = "";
        String data = "";
        for (String line = events.readLine(); line != null; line = events.readLine()) {
            if (line.startsWith("event: ")) {
                event = line.substring("event: ".length());
            } else if (line.startsWith("data: ")) {
                data = line.substring("data: ".length());
            } else if (line.isEmpty()) {
                if (event.equals("done")) {
                    return Optional.of(conclude(read(data)));
                }
                if (event.equals("state")) {
                    tell(read(data));
                }
                event = "";
            }
        }
        return Optional.empty();
    }

    private void tell(Fields state) {
        String summary = PlainText.line(state.text("summary"));
        if (!summary.equals(said.put(state.text("job_id"), summary))) {
            // When waiting for a start, the node list is the result, and a script takes all of standard output for it.
            PrintStream to = goal == Goal.STARTED ? terminal.err() : terminal.out();
            to.println(summary);
            to.flush();
        }
    }

    private WaitOutcome conclude(Fields result) {
        var outcome = WaitOutcome.valueOf(result.text("outcome").toUpperCase(Locale.ROOT));
        if (outcome == WaitOutcome.UNKNOWN) {
            terminal.err()
                    .println("weir: Weir knows no job " + PlainText.line(String.join(", ", result.items()))
                            + "; if it was submitted just now, allow it a longer --grace or --timeout");
        } else if (goal == Goal.STARTED && outcome != WaitOutcome.TIMEOUT) {
            for (Fields job : result.objects()) {
                if (!job.text("node_list").isEmpty() && job.text("started").equals("true")) {
                    String nodes = job.text("node_list");
                    terminal.out()
                            .println(PlainText.line(
                                    result.objects().size() == 1 ? nodes : job.text("display_id") + " " + nodes));
                }
            }
        }
        return outcome;
    }

    /** An object's plain fields, and what its arrays hold. Jackson's tree would double the command's start-up. */
    private record Fields(Map<String, String> plain, List<String> items, List<Fields> objects) {
        String text(String name) {
            return plain.getOrDefault(name, "");
        }
    }

    private static Fields read(String data) throws IOException {
        try (JsonParser json = JSON.createParser(data)) {
            json.nextToken();
            return read(json);
        }
    }

    private static Fields read(JsonParser json) throws IOException {
        var fields = new Fields(new HashMap<>(), new ArrayList<>(), new ArrayList<>());
        for (JsonToken token = json.nextValue();
                token != null && token != JsonToken.END_OBJECT;
                token = json.nextValue()) {
            if (token == JsonToken.START_OBJECT) {
                fields.objects().add(read(json));
            } else if (token.isScalarValue() && json.getParsingContext().inArray()) {
                fields.items().add(json.getText());
            } else if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
                fields.plain().put(json.currentName(), json.getText());
            }
        }
        return fields;
    }
}
