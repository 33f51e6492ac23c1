package weir.deploy.tests.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs a program to its end and keeps what it printed. */
public final class Shell {
    public record Result(int exitCode, String out, String err) {
        /** The standard output of a program that had to succeed. */
        public String checked() {
            if (exitCode != 0) {
                throw new AssertionError("exit code " + exitCode + "\n" + err + out);
            }
            return out;
        }
    }

    private Shell() {}

    public static Result run(String... command) {
        return run(Map.of(), List.of(command));
    }

    public static Result run(Map<String, String> moreEnvironment, List<String> command) {
        var builder = new ProcessBuilder(command);
        builder.environment().putAll(moreEnvironment);
        return run(builder);
    }

    public static Result run(ProcessBuilder builder) {
        try {
            // Files rather than pipes, which a daemon started by the program would hold open.
            Path out = Files.createTempFile("weir-out", null);
            Path err = Files.createTempFile("weir-err", null);
            try {
                Process process = builder.redirectOutput(out.toFile())
                        .redirectError(err.toFile())
                        .start();
                process.getOutputStream().close();
                if (!process.waitFor(10, TimeUnit.MINUTES)) {
                    process.descendants().forEach(ProcessHandle::destroyForcibly);
                    process.destroyForcibly();
                    throw new AssertionError(builder.command() + " did not end\n" + text(err));
                }
                return new Result(process.exitValue(), text(out), text(err));
            } finally {
                Files.delete(out);
                Files.delete(err);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** Writes a script for sh that everybody may run, and returns its file. */
    public static Path script(Path file, String body) {
        try {
            Files.createDirectories(file.getParent());
            Files.writeString(file, "#!/bin/sh\n" + body + "\n");
            return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String text(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
