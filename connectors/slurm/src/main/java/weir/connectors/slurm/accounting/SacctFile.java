package weir.connectors.slurm.accounting;

import static weir.connectors.slurm.accounting.JobWithSteps.orZero;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Event;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;

/**
 * Reads saved output of sacct -P with its header: any columns in any order, with any delimiter. It holds only the
 * last few thousand jobs, within which a step may stand apart from its job, as after sorting.
 */
public final class SacctFile {
    private static final int JOBS_HELD = 2_000;
    private static final long BYTES_HELD = 32 * Size.MIB;
    /** A job is parted from its further steps only beyond this. */
    private static final long BYTES_OF_ONE_JOB = 128 * Size.MIB;
    /** Half of what a record of Kafka may have, which leaves room for steps and for what Weir adds. */
    private static final int LARGEST_ROW_BYTES = 500_000;

    /** Takes what is read. Lines count from 1. */
    public interface Sink {
        /** An IllegalArgumentException makes it a problem of the row's line. */
        void row(JobWithSteps row);

        /** The line was not loaded. */
        void problem(long line, String reason);

        /** The line was loaded, and could have been meant another way. */
        default void note(long line, String text) {}

        /** They can hold secrets. */
        default boolean keepsSubmitLines() {
            return false;
        }
    }

    private record Job(String cluster, long id) {}

    /** A step line, and the job line that stood last above it. */
    private record StepLine(
            SacctRow fields, String stepId, @Nullable JobWithSteps above) {}

    private static final class Held {
        final List<JobWithSteps> runs = new ArrayList<>();
        final List<StepLine> steps = new ArrayList<>();
        /** Of the runs that are to be loaded. A refused one stays only to keep its steps from the others. */
        final Map<JobWithSteps, Long> lines = new IdentityHashMap<>(1);

        long bytes;
    }

    private final Supplier<String> defaultCluster;
    private final SacctRows rows;
    private final Sink sink;
    private final TimeChecks times;
    private final Map<Job, Held> held = new LinkedHashMap<>();
    private long heldBytes;

    private SacctFile(Supplier<String> defaultCluster, ZoneId zone, Sink sink) {
        this.defaultCluster = defaultCluster;
        this.rows = new SacctRows(zone);
        this.sink = sink;
        this.times = new TimeChecks(zone, sink);
    }

    /** Whether a file that begins so is sacct's, even if in a form that {@link #read} will refuse. */
    public static boolean recognises(byte[] head) {
        try {
            return SacctTable.findHeader(new Lines(new ByteArrayInputStream(head))) >= 0;
        } catch (IOException alignedOutput) {
            return true;
        }
    }

    /**
     * @param defaultCluster asked only for a row that names no cluster
     * @param zone that of the machine where sacct ran
     * @throws IOException also if there is no header
     */
    public static void read(InputStream in, Supplier<String> defaultCluster, ZoneId zone, Sink sink)
            throws IOException {
        var file = new SacctFile(defaultCluster, zone, sink);
        var table = new SacctTable(new Lines(in), sink);
        try {
            for (var fields = table.next(); fields != null; fields = table.next()) {
                file.take(fields);
            }
        } catch (IOException cutShort) {
            file.release(0, 0);
            throw cutShort;
        }
        file.release(0, 0);
        file.times.finish();
    }

    /** All of a small file that is known to be sound. */
    public static List<Event> events(InputStream in, String defaultCluster, ZoneId zone) throws IOException {
        var events = new ArrayList<Event>();
        read(in, () -> defaultCluster, zone, new Sink() {
            @Override
            public void row(JobWithSteps row) {
                events.addAll(row.eventsOfFile());
            }

            @Override
            public void problem(long line, String reason) {
                throw new IllegalStateException("line " + line + ": " + reason);
            }
        });
        return events;
    }

    private void take(SacctRow fields) {
        String named = fields.value(SacctColumn.CLUSTER);
        String cluster = named != null ? named : defaultCluster.get();
        try {
            var id = SacctId.of(fields);
            if (id.jobId() == 0) {
                throw new IllegalArgumentException("0 is not a job id");
            }
            if (fields.textBytes() > LARGEST_ROW_BYTES) {
                throw new IllegalArgumentException(
                        "the row has " + fields.textBytes() + " bytes of text, and the limit is " + LARGEST_ROW_BYTES);
            }
            release(JOBS_HELD, id.step() == null ? BYTES_HELD : BYTES_OF_ONE_JOB);
            var job = held.computeIfAbsent(new Job(cluster, id.jobId()), key -> new Held());
            job.bytes += fields.heldBytes();
            heldBytes += fields.heldBytes();
            var above = job.runs.isEmpty() ? null : job.runs.get(job.runs.size() - 1);
            String step = id.step() == null && isStepZero(fields, above) ? "0" : id.step();
            if (step == null) {
                var run = new JobWithSteps(cluster, id.jobId(), rows.job(fields, id));
                job.runs.add(run);
                if (times.accepts(fields.line(), run)) {
                    job.lines.put(run, fields.line());
                }
            } else {
                job.steps.add(new StepLine(fields, step, above));
            }
        } catch (IllegalArgumentException e) {
            sink.problem(fields.line(), String.valueOf(e.getMessage()));
        }
    }

    /** A spreadsheet takes the step 11.0 for a number, and saves it as 11. */
    private static boolean isStepZero(SacctRow fields, @Nullable JobWithSteps above) {
        return above != null
                && ((fields.isEmpty(SacctColumn.USER) && above.row().getUserName() != null)
                        || (fields.isEmpty(SacctColumn.PARTITION)
                                && !"".equals(above.row().getPartition())));
    }

    private void release(int keep, long keepBytes) {
        var jobs = held.values().iterator();
        while (held.size() > keep || heldBytes > keepBytes) {
            var job = jobs.next();
            jobs.remove();
            heldBytes -= job.bytes;
            boolean inOrder = job.steps.isEmpty() || job.steps.get(0).above() != null;
            var starts = new HashMap<String, Long>();
            // Kept up here, since a run would go through all its steps each time it was asked.
            var latest = new IdentityHashMap<JobWithSteps, Long>();
            job.runs.forEach(run -> latest.put(run, run.latestTime()));
            for (var step : job.steps) {
                try {
                    var run = runOf(step, job.runs, inOrder, each -> latest.getOrDefault(each, 0L));
                    var read = rows.step(step.fields(), step.stepId(), run);
                    if (job.runs.size() == 1) {
                        requireOneStart(read, starts);
                    }
                    run.row().getSteps().add(read);
                    latest.merge(run, Math.max(orZero(read.getStartTime()), orZero(read.getEndTime())), Math::max);
                } catch (IllegalArgumentException e) {
                    sink.problem(step.fields().line(), String.valueOf(e.getMessage()));
                }
            }
            for (var run : job.runs) {
                Long line = job.lines.get(run);
                if (line != null) {
                    load(run, line);
                }
            }
        }
    }

    private void load(JobWithSteps run, long line) {
        try {
            sink.row(run);
        } catch (IllegalArgumentException e) {
            sink.problem(line, String.valueOf(e.getMessage()));
        }
    }

    /** A spreadsheet saves the step 11.10 as 11.1, which would take the place of the true one. */
    private static void requireOneStart(Step step, Map<String, Long> starts) {
        Long start = step.getStartTime();
        Long earlier = start == null ? null : starts.putIfAbsent(step.getStepId(), start);
        if (earlier != null
                && !earlier.equals(start)
                && Character.isDigit(step.getStepId().charAt(0))) {
            throw new IllegalArgumentException(
                    "step " + step.getStepId()
                            + " comes again with another Start; a spreadsheet drops the last zero of an id such as 7.10, so load sacct's own output");
        }
    }

    private JobWithSteps runOf(
            StepLine step, List<JobWithSteps> runs, boolean inOrder, ToLongFunction<JobWithSteps> latest) {
        if (runs.isEmpty()) {
            throw new IllegalArgumentException("step " + step.stepId() + " has no line for its job near it");
        }
        var above = step.above() == null ? runs.get(0) : step.above();
        Long index = SacctRows.dbIndex(step.fields());
        if (runs.size() == 1 || (index != null && index.equals(above.row().getDbIndex()))) {
            return above;
        }
        long start = orZero(rows.step(step.fields(), step.stepId(), above).getStartTime());
        if (index == null && inOrder && (start == 0 || start <= latest.applyAsLong(above) || !above.ended())) {
            return above;
        }
        for (var run : runs) {
            if (index != null ? index.equals(run.row().getDbIndex()) : spans(run, start, latest.applyAsLong(run))) {
                return run;
            }
        }
        return above;
    }

    private static boolean spans(JobWithSteps run, long time, long latest) {
        long start = orZero(run.row().getStartTime());
        return start > 0 && start <= time && (!run.ended() || time <= latest);
    }
}
