package weir.connectors.slurm.scheduler;

import com.google.common.primitives.Longs;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.host.ChildProcess;
import weir.schemas.slurm.TaskSet;

/**
 * One call of squeue for the stand-in: what it asks, and how it reads the answer. Unlike {@link Squeue} it passes over
 * nothing, because a job that is missing reads as finished.
 *
 * @param columns the long name of each, with its letter if it has one
 * @param owner the one user whose jobs are wanted, or null for all
 * @param unmerged with {@code --array}, under which squeue merges no tasks
 */
public record ListingCall(
        Mode mode, Map<String, Character> columns, @Nullable Long owner, boolean unmerged) {
    /** Stands in for the letter of a column that has none. */
    public static final char NO_LETTER = 0;

    private static final Pattern DISPLAY_ID = Pattern.compile("(\\d{1,10})(?:_(\\d{1,7})|_\\[(.+)]|\\+(\\d{1,7}))?");

    /** Together they keep a listing under some 100 MB. */
    private static final long MOST_VALUES = 8_000_000;

    private static final long MOST_BYTES = 64 << 20;
    private static final int BYTES_PER_TEXT = 80;

    public enum Mode {
        BY_NAME,
        /** Before Slurm 24.05, ExcNodes has only a letter. */
        BY_LETTER,
        /** {@code --only-job-state}, which is another request to slurmctld. */
        ONLY_STATE
    }

    /** The queue is more than Weir will hold. That is no outage. */
    static final class TooLarge extends IOException {
        private static final long serialVersionUID = 1;

        TooLarge(String what) {
            super(what);
        }
    }

    QueueListing run(SlurmCommands commands) throws IOException, InterruptedException {
        var rows = SqueueRows.random();
        return commands.runExactly("squeue", arguments(rows), output -> parse(rows, output));
    }

    List<String> arguments(SqueueRows rows) {
        // A comma is no key, and so leaves the order from which every other is reached.
        var arguments = new ArrayList<>(List.of("--local", "--states=all", "--noconvert", "--sort=,"));
        arguments.add(mode == Mode.ONLY_STATE ? "--only-job-state" : "--all");
        if (unmerged) {
            arguments.add("--array");
        }
        if (owner != null) {
            arguments.add("--user=" + owner);
        }
        Map<String, Character> asked = asked();
        arguments.add(
                mode == Mode.BY_LETTER
                        ? rows.byLetter(List.copyOf(asked.values()))
                        : rows.byName(List.copyOf(asked.keySet())));
        return arguments;
    }

    QueueListing parse(SqueueRows rows, BufferedReader output) throws IOException {
        var reading = new Reading(List.copyOf(asked().keySet()));
        String unreadable = rows.read(output, reading.names.size(), reading);
        if (unreadable != null || reading.titles.isEmpty()) {
            throw new IOException(
                    unreadable == null
                            ? "squeue printed no header"
                            : "squeue printed a line that Weir cannot read: " + ChildProcess.excerpt(unreadable));
        }
        reading.closeTasks();
        return new QueueListing(reading.titles, reading.jobs);
    }

    private Map<String, Character> asked() {
        var asked = new LinkedHashMap<String, Character>();
        asked.put("JobID", 'A');
        asked.put("JobArrayID", 'i');
        asked.put("State", 'T');
        if (mode != Mode.ONLY_STATE) {
            asked.put("UserID", 'U');
        }
        asked.putAll(columns);
        return asked;
    }

    private final class Reading implements SqueueRows.Handler {
        private final List<String> names;
        private final Map<String, Integer> places = new HashMap<>();
        private final Map<String, String> titles = new HashMap<>();
        private final List<ListedJob> jobs = new ArrayList<>();
        // A large queue repeats a few thousand values, so each is kept once.
        private final Map<String, String> texts = new HashMap<>();
        private final BitSet moreTasks = new BitSet();
        private long bytes;

        Reading(List<String> names) {
            this.names = names;
            names.forEach(name -> places.put(name, places.size()));
        }

        @Override
        public void accept(List<String> printed) throws IOException {
            if (titles.isEmpty() && SqueueRows.isHeader(printed)) {
                places.forEach((name, at) -> titles.put(name, printed.get(at)));
                return;
            }
            Long id = Longs.tryParse(printed.get(0));
            Long uid = mode == Mode.ONLY_STATE ? Long.valueOf(-1) : Longs.tryParse(printed.get(3));
            var shown = DISPLAY_ID.matcher(printed.get(1));
            if (id == null || uid == null || !shown.matches() || printed.size() != names.size()) {
                throw new IOException(
                        "squeue printed a line that Weir cannot read, for job " + ChildProcess.excerpt(printed.get(0)));
            }
            String number = shown.group(2) != null ? shown.group(2) : shown.group(4);
            int index = number == null ? -1 : Integer.parseInt(number);
            // With --array, the tasks that share a record follow each other, and differ only in their ids.
            if (unmerged
                    && index >= 0
                    && !jobs.isEmpty()
                    && jobs.get(jobs.size() - 1).id() == id) {
                moreTasks.set(index);
                return;
            }
            closeTasks();
            ListedJob.Form form = shown.group(2) != null
                    ? ListedJob.Form.TASK
                    : shown.group(3) != null
                            ? ListedJob.Form.TASKS
                            : shown.group(4) != null ? ListedJob.Form.COMPONENT : ListedJob.Form.PLAIN;
            List<String> values = printed.stream().map(this::kept).toList();
            String tasks = form == ListedJob.Form.TASKS ? shown.group(3) : "";
            jobs.add(new ListedJob(
                    id, Long.parseLong(shown.group(1)), form, index, tasks, uid, values.get(2), places, values));
            if (bytes > MOST_BYTES || (long) jobs.size() * names.size() > MOST_VALUES) {
                throw new TooLarge("the queue is too large to hold with these fields");
            }
        }

        void closeTasks() {
            if (!moreTasks.isEmpty()) {
                ListedJob first = jobs.get(jobs.size() - 1);
                moreTasks.or(first.taskIds());
                jobs.set(jobs.size() - 1, first.asTasks(TaskSet.format(moreTasks)));
                moreTasks.clear();
            }
        }

        private String kept(String text) {
            String known = texts.putIfAbsent(text, text);
            bytes += known == null ? BYTES_PER_TEXT + text.length() : 0;
            return known == null ? text : known;
        }
    }
}
