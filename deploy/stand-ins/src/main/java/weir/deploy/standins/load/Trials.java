package weir.deploy.standins.load;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;

/** How Weir's answers compared with the real commands' since this process started. Thread-safe. */
public final class Trials {
    static final String SAME = "same";
    static final String DIFFERENT = "different";
    static final String UNDECIDED = "undecided";

    private static final int KEPT = 100;
    private static final int LONGEST_TEXT = 300;
    private static final int BEFORE_DIFFERENCE = 100;

    /** What a call ended with. */
    public record Outcome(String exitCode, String output) {}

    /**
     * @param time in epoch seconds
     * @param line the first that differs, from 1; 0 if only the exit codes do
     */
    public record Difference(long time, @Nullable String user, String call, int line, String weir, String slurm) {}

    record Kind(String command, String result) {}

    private final InstantSource clock;
    private final Map<Kind, Long> results = new HashMap<>();
    private final Deque<Difference> latest = new ArrayDeque<>();

    public Trials(InstantSource clock) {
        this.clock = clock;
    }

    public void same(String command) {
        count(command, SAME);
    }

    /** The first answer differed, and Weir had no second. */
    public void undecided(String command) {
        count(command, UNDECIDED);
    }

    public void compare(String command, @Nullable String user, List<String> arguments, Outcome weir, Outcome slurm) {
        if (weir.equals(slurm)) {
            same(command);
            return;
        }
        String call = shown(
                        command + " " + arguments.stream().map(Trials::quoted).collect(joining(" ")))
                .strip();
        long now = clock.instant().getEpochSecond();
        int at = Arrays.mismatch(weir.output().toCharArray(), slurm.output().toCharArray());
        if (at < 0) {
            keep(
                    command,
                    new Difference(
                            now,
                            user,
                            call,
                            0,
                            "exit code " + weir.exitCode(),
                            shown("exit code " + slurm.exitCode())));
        } else {
            int line = 1 + CharMatcher.is('\n').countIn(weir.output().substring(0, at));
            keep(command, new Difference(now, user, call, line, around(weir.output(), at), around(slurm.output(), at)));
        }
    }

    synchronized Map<Kind, Long> results() {
        return Map.copyOf(results);
    }

    /** The latest first. */
    synchronized List<Difference> differences() {
        return List.copyOf(latest);
    }

    /** A poller repeats its call, and would soon push every other difference out. */
    private synchronized void keep(String command, Difference difference) {
        count(command, DIFFERENT);
        latest.removeIf(earlier -> earlier.call().equals(difference.call()));
        latest.addFirst(difference);
        if (latest.size() > KEPT) {
            latest.removeLast();
        }
    }

    private synchronized void count(String command, String result) {
        results.merge(new Kind(command, result), 1L, Long::sum);
    }

    private static String around(String output, int at) {
        int start = output.lastIndexOf('\n', at - 1) + 1;
        if (start == output.length()) {
            return "(no more lines)";
        }
        int end = output.indexOf('\n', at);
        int from = Math.max(start, at - BEFORE_DIFFERENCE);
        return shown((from > start ? "…" : "") + output.substring(from, end < 0 ? output.length() : end));
    }

    private static String shown(String text) {
        return PlainText.line(Words.shorten(text, LONGEST_TEXT));
    }

    private static String quoted(String argument) {
        return argument.matches("[\\w%+,./:=@-]+") ? argument : "'" + argument.replace("'", "'\\''") + "'";
    }
}
