package weir.streams.views.report;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/**
 * Where a batch script's output went, worked out from sbatch's filename patterns. This is text only: the user chose
 * the path, so Weir must never open it.
 *
 * @param wholeArray leaves the patterns that differ from task to task as they are
 */
public record OutputPaths(Run run, boolean wholeArray) {
    private static final Pattern SYMBOL = Pattern.compile("%(\\d{0,9})(.)");
    private static final int WIDEST = 10;
    /** What Slurm puts for the task id of a job that is no array. */
    private static final long NO_TASK = 4_294_967_294L;

    /** Null if no source has said where it went. */
    public @Nullable String output() {
        return run.getStdOut() != null ? expand(run.getStdOut()) : run.getDefaultOutput() ? standardOutput() : null;
    }

    /** The output's path, unless the job named another. */
    public @Nullable String errors() {
        return run.getStdErr() != null ? expand(run.getStdErr()) : output();
    }

    /** Where sbatch writes without --output. */
    String standardOutput() {
        return expand(run.getArrayJobId() == null ? "slurm-%j.out" : "slurm-%A_%a.out");
    }

    String expand(String pattern) {
        // One backslash anywhere turns every symbol off, and is itself dropped.
        String path = pattern.contains("\\")
                ? pattern.replaceAll("\\\\(.?)", "$1")
                : SYMBOL.matcher(pattern).replaceAll(symbol -> Matcher.quoteReplacement(replace(symbol)));
        String directory = run.getWorkDir();
        if (pattern.startsWith("/") || directory == null) {
            return path;
        }
        return directory + (directory.endsWith("/") ? "" : "/") + path;
    }

    private String replace(MatchResult symbol) {
        char letter = symbol.group(2).charAt(0);
        Object value = wholeArray && "abjJNrS".indexOf(letter) >= 0 ? null : value(letter);
        if (value == null) {
            return symbol.group();
        }
        int width = symbol.group(1).isEmpty() ? 0 : Math.min(WIDEST, Integer.parseInt(symbol.group(1)));
        String text = value.toString();
        return value instanceof Long ? "0".repeat(Math.max(0, width - text.length())) + text : text;
    }

    private @Nullable Object value(char letter) {
        long task = run.getArrayTaskId() == null ? NO_TASK : run.getArrayTaskId();
        return switch (letter) {
            case '%' -> "%";
            case 'A' -> run.getArrayJobId() == null ? Long.valueOf(run.getJobId()) : run.getArrayJobId();
            case 'a' -> task;
            case 'b' -> task % 10;
            case 'j', 'J' -> run.getJobId();
            case 'N' -> firstNode();
            case 'n', 't' -> 0L;
            case 'r' -> run.getRestartCount();
            case 'S' -> run.getSluid();
            case 's' -> "batch";
            case 'u' -> run.getUserName();
            case 'x' -> run.getJobName();
            default -> null;
        };
    }

    private @Nullable String firstNode() {
        List<String> nodes = Runs.nodes(run);
        return nodes.isEmpty() ? null : nodes.get(0).split("\\.", 2)[0];
    }
}
