package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import weir.deploy.standins.StandInSite;

/** A shell that runs one command whenever it is told to, so that starting a process from Java is not measured. */
final class RepeatedCommand implements AutoCloseable {
    private static final String END = "=end=";

    private final Process shell;
    private final BufferedReader output;

    RepeatedCommand(StandInSite site, String user, boolean withStandIns, List<String> command) throws IOException {
        var line = new ArrayList<>(
                List.of("sh", "-c", "while read -r _; do \"$@\" </dev/null 2>&1; echo " + END + "; done", "sh"));
        line.addAll(command);
        shell = site.command(user, withStandIns, line).start();
        output = shell.inputReader(UTF_8);
    }

    /** Returns its output and errors. */
    String run() throws IOException {
        shell.getOutputStream().write('\n');
        shell.getOutputStream().flush();
        var text = new StringBuilder();
        for (String line = output.readLine(); !END.equals(line); line = output.readLine()) {
            if (line == null) {
                throw new IOException("the shell has ended");
            }
            text.append(line).append('\n');
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        shell.getOutputStream().close();
        shell.onExit().join();
    }
}
