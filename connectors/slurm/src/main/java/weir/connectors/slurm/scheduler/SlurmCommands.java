package weir.connectors.slurm.scheduler;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.host.ChildProcess;

/**
 * Runs Slurm's client commands, each under a time-out.
 *
 * @param directory where they are, if not on the path
 */
public record SlurmCommands(Optional<Path> directory, Duration timeout) {
    /** slurmctld's answer under PrivateData=nodes or partitions. */
    private static final String DENIED = "Access/permission denied";

    private static final String MAKE_AN_OPERATOR =
            "Slurm's PrivateData shows this only to operators; make Weir's user one: "
                    + Operators.howToAdd(System.getProperty("user.name"));

    interface Parser<T> {
        T parse(BufferedReader output) throws IOException;
    }

    /** @param seconds how long the command ran */
    record Answer<T>(T value, double seconds) {}

    <T> Answer<T> run(String program, List<String> arguments, Parser<T> parser)
            throws IOException, InterruptedException {

        long began = System.nanoTime();
        try (var child = ChildProcess.start(command(program, arguments))) {
            child.awaitSuccess(timeout);
            double seconds = Math.round((System.nanoTime() - began) / 1e6) / 1e3;
            return new Answer<>(parser.parse(child.reader()), seconds);
        } catch (IOException e) {
            throw String.valueOf(e.getMessage()).contains(DENIED)
                    ? new IOException(e.getMessage() + ". " + MAKE_AN_OPERATOR, e)
                    : e;
        }
    }

    /** The parser gets one character for each byte. A word on standard error is a failure, whatever the status. */
    <T> T runExactly(String program, List<String> arguments, Parser<T> parser)
            throws IOException, InterruptedException {
        ProcessBuilder command = command(program, arguments);
        command.environment().remove("SLURM_CLUSTERS");
        command.environment().put("TZ", "UTC");
        try (var child = ChildProcess.start(command)) {
            child.awaitSuccess(timeout);
            String errors = child.errors();
            if (!errors.isEmpty()) {
                throw new IOException(program + " complained: " + ChildProcess.excerpt(errors));
            }
            return parser.parse(new BufferedReader(new InputStreamReader(child.stdout(), ISO_8859_1)));
        }
    }

    private ProcessBuilder command(String program, List<String> arguments) {
        return ChildProcess.slurm(
                directory.map(bin -> bin.resolve(program).toString()).orElse(program), arguments);
    }
}
