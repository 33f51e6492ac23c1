package weir.connectors.slurm.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.host.ChildProcess;

/** Runs sacct, and returns only when it is gone. */
final class Sacct {
    /** sacct can say this and still exit 0. Other errors, as about slurm.conf, come with a good answer. */
    private static final Pattern NO_ANSWER = Pattern.compile("(?i)error: .*(slurmdbd|database|persist|DBD_)");

    interface Output {
        void read(InputStream stdout) throws IOException;
    }

    private final String program;
    private final Duration timeout;
    private final AtomicLong runs = new AtomicLong();
    private volatile @Nullable ChildProcess running;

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

    /** The output is handed over once sacct has succeeded. */
    void run(List<String> arguments, Output output) throws AccountingException, InterruptedException {
        ProcessBuilder command = ChildProcess.slurm(program, arguments);
        command.environment().remove("SLURM_CLUSTERS");
        command.environment().put("TZ", "UTC");
        runs.incrementAndGet();
        try (var child = ChildProcess.start(command)) {
            running = child;
            int status = child.await(timeout);
            String complaint = child.errors().lines().distinct().collect(Collectors.joining("; "));
            if (status != 0 || NO_ANSWER.matcher(complaint).find()) {
                throw AccountingException.outage(complaint.isBlank() ? "sacct exited with " + status : complaint, null);
            }
            output.read(child.stdout());
        } catch (IOException e) {
            throw AccountingException.outage(String.valueOf(e.getMessage()), e);
        } finally {
            running = null;
        }
    }

    void stop() {
        var child = running;
        if (child != null) {
            child.kill();
        }
    }
}
