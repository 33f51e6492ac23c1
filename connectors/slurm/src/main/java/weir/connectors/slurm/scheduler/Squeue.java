package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Longs;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.host.ChildProcess;
import weir.schemas.slurm.Tres;

/**
 * One call of squeue: what Weir asks, and how it reads the answer. It does not use --json, which is many times the size
 * and changes with every release.
 */
final class Squeue {
    private static final Logger log = LoggerFactory.getLogger(Squeue.class);
    private static final List<SqueueColumn> COLUMNS = List.of(SqueueColumn.values());
    private static final int DELIMITER_DIGITS = 8;

    private final String delimiter;

    // A large queue repeats a few thousand values, so each is parsed and kept once.
    private final Map<String, String> texts = new HashMap<>();
    private final Map<String, Tres> resources = new HashMap<>();

    /** With a new random delimiter, so that no job's name can forge a line. */
    Squeue() {
        this("|" + UUID.randomUUID().toString().substring(0, DELIMITER_DIGITS));
    }

    Squeue(String delimiter) {
        this.delimiter = delimiter;
    }

    /** @param jobIds empty for every job */
    List<String> arguments(Collection<Long> jobIds) {
        var arguments = new ArrayList<>(List.of("--all", "--local", "--noheader", "--states=all", "--sort=i"));
        arguments.add(COLUMNS.stream()
                .map(column -> column.title() + ":0" + delimiter)
                .collect(joining(",", "--Format=", "")));
        if (!jobIds.isEmpty()) {
            arguments.add(jobIds.stream().map(String::valueOf).collect(joining(",", "--jobs=", "")));
        }
        return arguments;
    }

    /** Passes over a line that it cannot read, unless it can read none. A value may hold line feeds. */
    List<QueuedJob> parse(BufferedReader output) throws IOException {
        var jobs = new ArrayList<QueuedJob>();
        var values = new ArrayList<String>();
        var begun = new StringBuilder();
        String unreadable = null;
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (values.isEmpty() && !startsAJob(line)) {
                unreadable = unreadable == null && !line.isBlank() ? line : unreadable;
                continue;
            }
            int from = 0;
            for (int end = line.indexOf(delimiter); end >= 0; end = line.indexOf(delimiter, from)) {
                values.add(begun.append(line, from, end).toString());
                begun.setLength(0);
                from = end + delimiter.length();
            }
            if (values.size() < COLUMNS.size()) {
                begun.append(line, from, line.length()).append('\n');
            } else {
                jobs.add(job(values));
                values.clear();
            }
        }
        if (!values.isEmpty()) {
            throw new IOException("squeue's output ends within the line of job " + ChildProcess.excerpt(values.get(0)));
        }
        if (unreadable != null && jobs.isEmpty()) {
            throw new IOException("squeue printed a line that Weir cannot read: " + ChildProcess.excerpt(unreadable));
        }
        if (unreadable != null) {
            log.warn("Passing over a line of squeue that cannot be read: {}", ChildProcess.excerpt(unreadable));
        }
        return jobs;
    }

    private boolean startsAJob(String line) {
        int end = line.indexOf(delimiter);
        return end > 0 && Longs.tryParse(line.substring(0, end)) != null;
    }

    private QueuedJob job(List<String> printed) {
        var values = new String[COLUMNS.size()];
        Arrays.setAll(values, at -> texts.computeIfAbsent(printed.get(at), text -> text.equals("(null)") ? "" : text));
        return new QueuedJob(values, resources.computeIfAbsent(values[SqueueColumn.TRES.ordinal()], Tres::parse));
    }
}
