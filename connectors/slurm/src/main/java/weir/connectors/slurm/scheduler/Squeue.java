package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    private final SqueueRows rows;

    // A large queue repeats a few thousand values, so each is parsed and kept once.
    private final Map<String, String> texts = new HashMap<>();
    private final Map<String, Tres> resources = new HashMap<>();

    Squeue() {
        rows = SqueueRows.random();
    }

    Squeue(String delimiter) {
        rows = new SqueueRows(delimiter);
    }

    /** @param jobIds empty for every job */
    List<String> arguments(Collection<Long> jobIds) {
        var arguments = new ArrayList<>(List.of("--all", "--local", "--noheader", "--states=all", "--sort=i"));
        arguments.add(rows.byName(COLUMNS.stream().map(SqueueColumn::title).toList()));
        if (!jobIds.isEmpty()) {
            arguments.add(jobIds.stream().map(String::valueOf).collect(joining(",", "--jobs=", "")));
        }
        return arguments;
    }

    /** Passes over a line that it cannot read, unless it can read none. A value may hold line feeds. */
    List<QueuedJob> parse(BufferedReader output) throws IOException {
        var jobs = new ArrayList<QueuedJob>();
        String unreadable = rows.read(output, COLUMNS.size(), values -> {
            if (!SqueueRows.isHeader(values)) {
                jobs.add(job(values));
            }
        });
        if (unreadable != null && jobs.isEmpty()) {
            throw new IOException("squeue printed a line that Weir cannot read: " + ChildProcess.excerpt(unreadable));
        }
        if (unreadable != null) {
            log.warn("Passing over a line of squeue that cannot be read: {}", ChildProcess.excerpt(unreadable));
        }
        return jobs;
    }

    private QueuedJob job(List<String> printed) {
        var values = new String[COLUMNS.size()];
        Arrays.setAll(values, at -> texts.computeIfAbsent(printed.get(at), text -> text.equals("(null)") ? "" : text));
        return new QueuedJob(values, resources.computeIfAbsent(values[SqueueColumn.TRES.ordinal()], Tres::parse));
    }
}
