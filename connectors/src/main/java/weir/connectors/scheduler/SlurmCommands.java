package weir.connectors.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Runs Slurm's client commands, each under a time-out.
 *
 * @param directory where they are, if not on the path
 */
public record SlurmCommands(Optional<Path> directory, Duration timeout) {
    private static final int EXCERPT_LENGTH = 200;

    interface Parser<T> {
        T parse(BufferedReader output) throws IOException;
    }

    /** @param seconds how long the command ran */
    record Answer<T>(T value, double seconds) {}

    <T> Answer<T> run(String program, List<String> arguments, Parser<T> parser)
            throws IOException, InterruptedException {
        // Files rather than pipes: nothing is read until the command has succeeded, and no read can hang.
        Path out = Files.createTempFile("weir-" + program, ".out");
        Path err = Files.createTempFile("weir-" + program, ".err");
        try {
            long began = System.nanoTime();
            int status = await(
                    program,
                    command(program, arguments)
                            .redirectOutput(out.toFile())
                            .redirectError(err.toFile())
                            .start());
            double seconds = Math.round((System.nanoTime() - began) / 1e6) / 1e3;
            if (status != 0) {
                try (var complaint = open(Files.size(err) > 0 ? err : out)) {
                    throw new IOException(program + " ended with status " + status + ": "
                            + excerpt(complaint.lines().findFirst().orElse("it printed nothing")));
                }
            }
            try (var output = open(out)) {
                return new Answer<>(parser.parse(output), seconds);
            }
        } finally {
            Files.deleteIfExists(out);
            Files.deleteIfExists(err);
        }
    }

    static String excerpt(String line) {
        return line.substring(0, Math.min(line.length(), EXCERPT_LENGTH)).replaceAll("\\p{Cc}", "?");
    }

    private ProcessBuilder command(String program, List<String> arguments) {
        var words = new ArrayList<String>();
        words.add(directory.map(path -> path.resolve(program).toString()).orElse(program));
        words.addAll(arguments);
        var builder = new ProcessBuilder(words);
        // An administrator's own defaults, such as SQUEUE_USERS, would filter the answer.
        builder.environment().keySet().removeIf(name -> name.matches("(SQUEUE|SINFO|SCONTROL)_.*"));
        builder.environment().put("SLURM_TIME_FORMAT", "%s");
        builder.environment().put("SLURM_BITSTR_LEN", "0");
        return builder;
    }

    private int await(String program, Process process) throws IOException, InterruptedException {
        try {
            process.getOutputStream().close();
            if (!process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new IOException(program + " gave no answer within " + timeout.toMillis() / 1e3 + " s");
            }
            return process.exitValue();
        } finally {
            if (process.isAlive()) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
            }
        }
    }

    /** Unlike Files.newBufferedReader, this replaces bytes that are not UTF-8. */
    private static BufferedReader open(Path file) throws IOException {
        return new BufferedReader(new InputStreamReader(Files.newInputStream(file), UTF_8));
    }
}
