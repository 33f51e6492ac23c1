package weir.deploy.tests.releases;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One call of sacct, by a user of the lab. */
record SacctCase(String user, Map<String, String> environment, List<String> arguments) {
    /** @param line the arguments, with spaces between them and none within */
    static SacctCase of(String user, String line) {
        return new SacctCase(user, Map.of("TZ", SacctQuestions.NAMED_ZONE), List.of(line.split(" ")));
    }

    SacctCase with(String variable, String value) {
        var more = new HashMap<>(environment);
        more.put(variable, value);
        return new SacctCase(user, more, arguments);
    }

    @Override
    public String toString() {
        return user + " " + environment + " sacct " + String.join(" ", arguments);
    }
}
