package weir.connectors.writeback;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** sacct or sacctmgr, run without a shell and under a time-out. */
record SlurmProgram(String path) {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    record Result(int status, String out, String err) {
        String complaint() {
            return (err + out).strip().lines().findFirst().orElse("it printed nothing");
        }
    }

    String output(String... arguments) throws IOException, InterruptedException {
        Result result = run(arguments);
        if (result.status() != 0) {
            throw new IOException(path + " ended with status " + result.status() + ": " + result.complaint());
        }
        return result.out();
    }

    Result run(String... arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of(path));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command);
        builder.environment().keySet().removeIf(name -> name.startsWith("SACCT_"));
        builder.environment().put("SLURM_TIME_FORMAT", "%s");
        // Files rather than pipes, so that no read can outlast the time-out.
        Path out = Files.createTempFile("weir-writeback", ".out");
        Path err = Files.createTempFile("weir-writeback", ".err");
        try {
            int status = await(builder.redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start());
            return new Result(
                    status, new String(Files.readAllBytes(out), UTF_8), new String(Files.readAllBytes(err), UTF_8));
        } finally {
            Files.deleteIfExists(out);
            Files.deleteIfExists(err);
        }
    }

    private int await(Process process) throws IOException, InterruptedException {
        try {
            process.getOutputStream().close();
            if (!process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                throw new IOException(path + " gave no answer within " + TIMEOUT.toSeconds() + " s");
            }
            return process.exitValue();
        } finally {
            process.destroyForcibly();
        }
    }
}
