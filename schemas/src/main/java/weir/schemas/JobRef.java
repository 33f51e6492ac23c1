package weir.schemas;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.TaskSet;

/**
 * A job as a user names it: 7, 7_2, 7_[1-5], 7+1 or a SLUID, perhaps followed by a step such as .batch.
 *
 * @param id the job id or, for a SLUID, the db_index
 */
public record JobRef(
        String text,
        long id,
        boolean sluid,
        @Nullable BitSet tasks,
        @Nullable Long hetOffset,
        @Nullable String step) {
    private static final long LARGEST_JOB_ID = 0xFFFF_FFFFL;
    /** A set of tasks takes a bit for each id up to its highest. */
    private static final long MOST_LIST_BYTES = 32 * Size.MIB;

    private static final int BYTES_WITHOUT_TASKS = 128;
    private static final Pattern FORM = Pattern.compile("(?:(s[0-9A-Za-z]{13})|(\\d{1,10})"
            + "(?:_(\\d{1,7}|\\[[-,:%\\d]+])|_\\*|\\+(\\d{1,9}))?)"
            + "(?:\\.(batch|extern|interactive|\\d{1,10})(?:\\+\\d{1,9})?)?");

    public static JobRef of(long jobId) {
        return new JobRef(Long.toString(jobId), jobId, false, null, null, null);
    }

    /** @throws IllegalArgumentException if the text names no job */
    public static JobRef parse(String given) {
        String text = given.strip();
        var match = FORM.matcher(text);
        if (!match.matches()) {
            throw malformed(text);
        }
        if (match.group(1) != null) {
            long dbIndex = Sluid.parse(match.group(1)).orElseThrow(() -> malformed(text));
            return new JobRef(text, dbIndex, true, null, null, match.group(5));
        }
        long id = Long.parseLong(match.group(2));
        if (id == 0 || id > LARGEST_JOB_ID) {
            throw malformed(text);
        }
        BitSet tasks = match.group(3) == null ? null : TaskSet.parse(match.group(3));
        Long hetOffset = match.group(4) == null ? null : Long.valueOf(match.group(4));
        return new JobRef(text, id, false, tasks, hetOffset, match.group(5));
    }

    /** Reads a comma-separated list, in which commas also stand between brackets. */
    public static List<JobRef> parseList(String list) {
        var refs = new ArrayList<JobRef>();
        long bytes = 0;
        int from = 0;
        boolean inBrackets = false;
        for (int at = 0; at <= list.length(); at++) {
            char next = at < list.length() ? list.charAt(at) : ',';
            inBrackets = at < list.length() && (next == '[' || (inBrackets && next != ']'));
            if (next == ',' && !inBrackets) {
                String one = list.substring(from, at);
                if (!one.isBlank()) {
                    JobRef ref = parse(one);
                    refs.add(ref);
                    bytes += ref.heldBytes();
                }
                if (bytes > MOST_LIST_BYTES) {
                    throw new IllegalArgumentException(
                            "the list of jobs needs more than its limit of " + MOST_LIST_BYTES / Size.MIB
                                    + " MiB; write the tasks of an array together, as in 7_[1,5,9]");
                }
                from = at + 1;
            }
        }
        return refs;
    }

    /** About how much of the heap it takes. */
    public long heldBytes() {
        return BYTES_WITHOUT_TASKS + (tasks == null ? 0 : (long) tasks.size() / Byte.SIZE);
    }

    /** As in sacct, a bare id also names every task of that array and every component of that heterogeneous job. */
    public boolean names(Run run) {
        if (sluid) {
            return Long.toUnsignedString(id).equals(run.getDbIndex())
                    || Sluid.format(id).equals(run.getSluid());
        }
        if (tasks != null) {
            Long task = run.getArrayTaskId();
            return isId(run.getArrayJobId()) && task != null && tasks.get(task.intValue());
        }
        if (hetOffset != null) {
            return isId(run.getHetJobId()) && hetOffset.equals(run.getHetJobOffset());
        }
        return run.getJobId() == id || Runs.leader(run) == id;
    }

    /** Also true for the shared record of waiting tasks, if a named task is among them. */
    public boolean covers(Run run) {
        String waiting = run.getArrayTasks();
        if (tasks != null && waiting != null && run.getArrayTaskId() == null && isId(run.getArrayJobId())) {
            try {
                return TaskSet.parse(waiting).intersects(tasks);
            } catch (IllegalArgumentException cutShortBySacct) {
                return true;
            }
        }
        return names(run);
    }

    private boolean isId(@Nullable Long other) {
        return other != null && other == id;
    }

    private static IllegalArgumentException malformed(String text) {
        return new IllegalArgumentException(
                "\"" + text + "\" is not a job id; write it like 7, 7_2, 7_[1-5], 7+1 or 7.batch");
    }

    @Override
    public String toString() {
        return text;
    }
}
