package weir.connectors.runtime.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import weir.connectors.runtime.text.PlainText;

/**
 * A program that runs without a shell. It reads and writes files in place of pipes, so no read can outlast a time-out,
 * a slow reader holds no connection to Slurm, and half an answer is never taken for the whole. Only this user can open
 * the files, and they have no name once it runs.
 */
public final class ChildProcess implements Closeable {
    private static final int MOST_TEXT = 4096;
    private static final int LONGEST_COMPLAINT = 200;
    private static final Duration DYING = Duration.ofSeconds(10);

    private final String name;
    private final Process process;
    private final InputStream stdout;
    private final InputStream stderr;

    private ChildProcess(String program, Process process, InputStream stdout, InputStream stderr) {
        this.name = program.substring(program.lastIndexOf('/') + 1);
        this.process = process;
        this.stdout = stdout;
        this.stderr = stderr;
    }

    /** One of Slurm's client commands, which then prints epoch seconds and whole lists of array tasks. */
    public static ProcessBuilder slurm(String program, List<String> arguments) {
        var builder = new ProcessBuilder(program);
        builder.command().addAll(arguments);
        // An administrator's own defaults, such as SQUEUE_USERS, would filter the answer.
        builder.environment().keySet().removeIf(name -> name.matches("(SACCT|SQUEUE|SINFO|SCONTROL|SCANCEL)_.*"));
        builder.environment().put("SLURM_TIME_FORMAT", "%s");
        builder.environment().put("SLURM_BITSTR_LEN", "0");
        // A stand-in that is first on the PATH must not ask Weir what Weir wants to learn.
        builder.environment().put("WEIR_DIRECT", "1");
        builder.environment().remove("WEIR_EXPLAIN");
        return builder;
    }

    public static ChildProcess start(ProcessBuilder builder) throws IOException {
        return start(builder, new byte[0]);
    }

    public static ChildProcess start(ProcessBuilder builder, byte[] input) throws IOException {
        Path directory = Files.createTempDirectory("weir-child");
        Path in = directory.resolve("in");
        Path out = directory.resolve("out");
        Path err = directory.resolve("err");
        try {
            Process process = builder.redirectInput(Files.write(in, input).toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            try {
                return new ChildProcess(
                        builder.command().get(0),
                        process,
                        new FileInputStream(out.toFile()),
                        new FileInputStream(err.toFile()));
            } catch (IOException e) {
                process.destroyForcibly();
                throw e;
            }
        } finally {
            for (Path file : List.of(in, out, err, directory)) {
                Files.deleteIfExists(file);
            }
        }
    }

    /** Returns its exit status, or throws if it is still running at the limit. */
    public int await(Duration limit) throws IOException, InterruptedException {
        if (!process.waitFor(limit.toMillis(), MILLISECONDS)) {
            throw late(limit);
        }
        return process.exitValue();
    }

    /** The same, but an interrupt waits its turn. */
    public int awaitUninterruptibly(Duration limit) throws IOException {
        try {
            Uninterruptibles.getUninterruptibly(process.onExit(), limit);
            return process.exitValue();
        } catch (TimeoutException | ExecutionException e) {
            throw late(limit);
        }
    }

    /** Returns once it has exited 0, and otherwise throws with its complaint. */
    public void awaitSuccess(Duration limit) throws IOException, InterruptedException {
        int status = await(limit);
        if (status != 0) {
            throw new IOException(name + " ended with status " + status + ": " + complaint());
        }
    }

    public InputStream stdout() {
        return stdout;
    }

    /** Standard output, with U+FFFD for bytes that are not UTF-8. */
    public BufferedReader reader() {
        return new BufferedReader(new InputStreamReader(stdout, UTF_8));
    }

    /** The beginning of standard output. It can be read once. */
    public String output() throws IOException {
        return head(stdout);
    }

    /** The beginning of standard error. It can be read once. */
    public String errors() throws IOException {
        return head(stderr);
    }

    /** The first line of standard error or, since sacctmgr complains there too, of standard output. */
    public String complaint() throws IOException {
        return excerpt((errors() + "\n" + output()).strip().lines().findFirst().orElse("it printed nothing"));
    }

    /** A line that a program printed, made fit to quote in a message. */
    public static String excerpt(String line) {
        return PlainText.excerpt(line, LONGEST_COMPLAINT);
    }

    /** Ends it and whatever it started. Any thread may call this. */
    public void kill() {
        if (process.isAlive()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    /** Kills it and waits until it is gone, so that a second try does not run beside the first. */
    @Override
    public void close() throws IOException {
        try (stdout;
                stderr) {
            if (process.isAlive()) {
                kill();
                // A process that hangs on a dead file server outlives even SIGKILL.
                process.onExit()
                        .completeOnTimeout(process, DYING.toMillis(), MILLISECONDS)
                        .join();
            }
        }
    }

    private IOException late(Duration limit) {
        String seconds =
                BigDecimal.valueOf(limit.toMillis(), 3).stripTrailingZeros().toPlainString();
        return new IOException(name + " gave no answer within " + seconds + " s");
    }

    private static String head(InputStream stream) throws IOException {
        return new String(stream.readNBytes(MOST_TEXT), UTF_8).strip();
    }

    /** Whether a program can be run: a path, or a name on the PATH. */
    public static boolean exists(String program) {
        if (program.contains("/")) {
            return Files.isExecutable(Path.of(program));
        }
        return directoryOf(program, System.getenv().getOrDefault("PATH", "")).isPresent();
    }

    /** The first directory of a PATH that has the program. */
    public static Optional<Path> directoryOf(String program, String path) {
        return Splitter.on(':')
                .omitEmptyStrings()
                .splitToStream(path)
                .map(Path::of)
                .filter(directory -> Files.isExecutable(directory.resolve(program)))
                .findFirst();
    }
}
