package weir.connectors.mail;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What a site's program said. It is run without a shell, and on files, so that it can block Weir on no pipe. */
record Program(int exitCode, String output, String errors) {
    private static final int MOST_OUTPUT = 4096;

    /** @throws IOException if it could not be started or did not end in time */
    static Program run(List<String> command, byte[] input, Duration limit) throws IOException {
        Path directory = Files.createTempDirectory("weir-mail");
        Path in = directory.resolve("in");
        Path out = directory.resolve("out");
        Path err = directory.resolve("err");
        try {
            Files.write(in, input);
            Process process = new ProcessBuilder(command)
                    .redirectInput(in.toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            if (!await(process, limit)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
                throw new IOException(command.get(0) + " did not end within " + Words.span(limit.toSeconds()));
            }
            return new Program(process.exitValue(), head(out), head(err));
        } finally {
            for (Path file : List.of(in, out, err, directory)) {
                Files.deleteIfExists(file);
            }
        }
    }

    String complaint(String name) {
        return name + " exited " + exitCode + (errors.isBlank() ? "" : ": " + errors.strip());
    }

    /** An interrupt waits its turn: to kill sendmail half way would leave open whether the mail went. */
    private static boolean await(Process process, Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return process.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static String head(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MOST_OUTPUT), UTF_8);
        }
    }
}
