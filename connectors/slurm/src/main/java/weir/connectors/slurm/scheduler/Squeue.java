package weir.connectors.slurm.scheduler;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.host.ChildProcess;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.Tres;

/** What Weir asks of squeue, and how it reads the answer. */
final class Squeue {
    private static final Logger log = LoggerFactory.getLogger(Squeue.class);

    private static final int COLUMNS = 12;

    /**
     * Not --json, which is 40 times the size and changes with every release. No job name is asked for, and the account
     * stands last because it is the user's own text where accounts are not enforced.
     */
    static final List<String> ARGUMENTS = List.of(
            "--all",
            "--local",
            "--noheader",
            "--states=all",
            "--sort=i",
            "--Format="
                    + Stream.of(
                                    "JobID",
                                    "ArrayTaskID",
                                    "State",
                                    "Partition",
                                    "UserName",
                                    "SubmitTime",
                                    "EligibleTime",
                                    "StartTime",
                                    "tres-alloc",
                                    "NodeList",
                                    "Reason",
                                    "Account")
                            .map(column -> column + ":0|")
                            .collect(Collectors.joining(",")));

    // A large queue repeats a few thousand values, so each is parsed and kept once.
    private final Map<String, String> names = new HashMap<>();
    private final Map<String, Tres> resources = new HashMap<>();

    private Squeue() {}

    /** Passes over a line that it cannot read, unless it can read none. */
    static List<QueuedJob> parse(BufferedReader output) throws IOException {
        var parser = new Squeue();
        var jobs = new ArrayList<QueuedJob>();
        String unreadable = null;
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            QueuedJob job = parser.job(line);
            if (job != null) {
                jobs.add(job);
            } else if (unreadable == null && !line.isBlank()) {
                unreadable = ChildProcess.excerpt(line);
            }
        }
        if (unreadable != null && jobs.isEmpty()) {
            throw new IOException("squeue printed a line that Weir cannot read: " + unreadable);
        }
        if (unreadable != null) {
            log.warn("Passing over a line of squeue that cannot be read: {}", unreadable);
        }
        return jobs;
    }

    private @Nullable QueuedJob job(String line) {
        String[] column = line.split("\\|", COLUMNS);
        if (column.length < COLUMNS || number(column[0]) == 0) {
            return null;
        }
        String account = column[11].endsWith("|") ? column[11].substring(0, column[11].length() - 1) : column[11];
        return new QueuedJob(
                number(column[0]),
                tasks(column[1].strip()),
                name(column[2]),
                name(column[3]),
                name(column[4]),
                name(account),
                number(column[5]),
                number(column[6]),
                number(column[7]),
                resources.computeIfAbsent(column[8], Tres::parse),
                name(column[9]),
                name(column[10]));
    }

    private String name(String text) {
        return names.computeIfAbsent(text, raw -> raw.equals("(null)") ? "" : raw.strip());
    }

    private static long tasks(String ids) {
        if (ids.indexOf('-') < 0 && ids.indexOf(',') < 0) {
            return 1;
        }
        try {
            return Math.max(1, TaskSet.parse(ids).cardinality());
        } catch (IllegalArgumentException cutShort) {
            return 1;
        }
    }

    /** 0 for N/A, Unknown and the like. */
    private static long number(String text) {
        String digits = text.strip();
        boolean numeric = !digits.isEmpty() && digits.length() < 18;
        for (int i = 0; numeric && i < digits.length(); i++) {
            numeric = digits.charAt(i) >= '0' && digits.charAt(i) <= '9';
        }
        return numeric ? Long.parseLong(digits) : 0;
    }
}
