package weir.connectors.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs sacct, and returns only when it is gone. */
final class Sacct {
    private static final int LONGEST_COMPLAINT = 2000;
    /** sacct can say this and still exit 0. Other errors, as about slurm.conf, come with a good answer. */
    private static final Pattern NO_ANSWER = Pattern.compile("(?i)error: .*(slurmdbd|database|persist|DBD_)");

    interface Output {
        void read(InputStream stdout) throws IOException;
    }

    private final String program;
    private final Duration timeout;
    private final AtomicLong runs = new AtomicLong();
    private volatile @Nullable Process running;

    Sacct(String program, Duration timeout) {
        this.program = program;
        this.timeout = timeout;
    }

    long runs() {
        return runs.get();
    }

    String text(String argument) throws AccountingException, InterruptedException {
        var text = new StringBuilder();
        run(List.of(argument), stdout -> text.append(new String(stdout.readAllBytes(), UTF_8)));
        return text.toString();
    }

    /**
     * The output goes to a file that only this user can read, and is handed over once sacct has succeeded. So a slow
     * reader holds no connection to slurmdbd, and half an answer is never taken for the whole.
     */
    void run(List<String> arguments, Output output) throws AccountingException, InterruptedException {
        try {
            Path out = Files.createTempFile("weir-sacct", ".out");
            Path err = Files.createTempFile("weir-sacct", ".err");
            try (var stdout = Files.newInputStream(out);
                    var stderr = Files.newInputStream(err)) {
                Process process;
                try {
                    process = start(arguments, out, err);
                } finally {
                    Files.delete(out);
                    Files.delete(err);
                }
                await(process, stderr);
                output.read(stdout);
            }
        } catch (IOException e) {
            throw AccountingException.outage(String.valueOf(e.getMessage()), e);
        }
    }

    void stop() {
        var process = running;
        if (process != null) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    private Process start(List<String> arguments, Path out, Path err) throws IOException {
        var command = new ArrayList<>(List.of(program));
        command.addAll(arguments);
        var builder = new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("SACCT_") || name.equals("SLURM_CLUSTERS"));
        builder.environment().put("SLURM_TIME_FORMAT", "%s");
        builder.environment().put("TZ", "UTC");
        // Otherwise a long list of array tasks is cut short.
        builder.environment().put("SLURM_BITSTR_LEN", "0");
        runs.incrementAndGet();
        var process = builder.start();
        running = process;
        process.getOutputStream().close();
        return process;
    }

    private void await(Process process, InputStream stderr)
            throws AccountingException, InterruptedException, IOException {
        try {
            if (!process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
                throw AccountingException.outage("sacct gave no answer in " + timeout.toSeconds() + " s", null);
            }
        } finally {
            if (process.isAlive()) {
                stop();
                process.onExit().join();
            }
            running = null;
        }
        String complaint = new String(stderr.readNBytes(LONGEST_COMPLAINT), UTF_8)
                .lines()
                .distinct()
                .collect(Collectors.joining("; "));
        if (process.exitValue() != 0 || NO_ANSWER.matcher(complaint).find()) {
            throw AccountingException.outage(
                    complaint.isBlank() ? "sacct exited with " + process.exitValue() : complaint, null);
        }
    }
}
