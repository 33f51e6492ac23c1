package weir.connectors.slurm.scheduler;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import weir.connectors.runtime.host.ChildProcess;

/** Reads each node's state in sinfo's words, which scontrol does not use. */
final class Sinfo {
    /** The first columns of {@code sinfo -N -l}, without its widths. */
    static final List<String> ARGUMENTS = List.of("--all", "--local", "--Node", "--noheader", "--format=%N %D %P %T");

    /** The state stops before a sign such as the * of a node that does not respond. */
    private static final Pattern LINE = Pattern.compile("(\\S+) +1 +\\S+ +([a-z_]+)");

    private Sinfo() {}

    static Map<String, String> parse(BufferedReader output) throws IOException {
        var states = new HashMap<String, String>();
        String other = null;
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            var match = LINE.matcher(line);
            if (match.lookingAt()) {
                states.put(match.group(1), match.group(2));
            } else if (!line.isBlank()) {
                other = line;
            }
        }
        if (states.isEmpty() && other != null) {
            throw new IOException("sinfo printed a line that Weir cannot read: " + ChildProcess.excerpt(other));
        }
        return states;
    }
}
