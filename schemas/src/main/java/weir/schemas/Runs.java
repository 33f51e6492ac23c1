package weir.schemas;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.avro.Suspension;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.JobState;

/** What follows from a run's fields. */
public final class Runs {
    /** The attempts of one job id, oldest first. */
    public static final Comparator<Run> BY_AGE =
            Comparator.comparingLong(Runs::since).thenComparing(Run::getRunKey);

    private Runs() {}

    /** Far quicker than Avro's builder. Every field is immutable, so the copy shares nothing that can change. */
    public static Run copy(Run run) {
        return Records.copy(run, new Run());
    }

    /** The owner's name, or else the uid. */
    public static @Nullable String owner(Run run) {
        return run.getUserName() != null ? run.getUserName() : Objects.toString(run.getUid(), null);
    }

    public static JobState state(Run run) {
        return JobState.valueOf(run.getState());
    }

    /** True also where only the epilog has spoken, and the outcome is not known. */
    public static boolean ended(Run run) {
        return state(run).ended() || state(run) == JobState.COMPLETING;
    }

    /** The time in the run's key: its submit time or, while provisional, when it was first seen. */
    public static long since(Run run) {
        Long submit = run.getSubmitTime();
        return submit != null ? submit : RunKey.parse(run.getRunKey()).time();
    }

    /** The id that an array's tasks or a heterogeneous job's components share, else the run's own. */
    public static long leader(Run run) {
        return leader(run.getJobId(), run.getArrayJobId(), run.getHetJobId());
    }

    public static long leader(long jobId, @Nullable Long arrayJobId, @Nullable Long hetJobId) {
        if (arrayJobId != null) {
            return arrayJobId;
        }
        return hetJobId != null ? hetJobId : jobId;
    }

    /** Run time without suspensions, up to {@code now} while it runs. Null if it never started or the time is unknown. */
    public static @Nullable Long elapsedSeconds(Run run, long now) {
        Long start = run.getStartTime();
        if (start == null || ended(run) || run.getEndTime() != null) {
            return run.getElapsedSeconds();
        }
        return Math.max(0, now - start - suspendedSeconds(run, now));
    }

    /** Includes a suspension that is still open at {@code now}. */
    public static long suspendedSeconds(Run run, long now) {
        long total = run.getSuspendedSeconds();
        for (var suspension : suspensions(run)) {
            if (suspension.getEndTime() == null) {
                total += Math.max(0, now - suspension.getStartTime());
            }
        }
        return total;
    }

    /** The CPU time that accounting knows of, which can be more than TotalCPU. */
    public static @Nullable Long cpuMicros(Run run) {
        return run.getCpuUsedMicros() != null ? run.getCpuUsedMicros() : run.getTotalCpuMicros();
    }

    /** Whether Prometheus has answered, or AdminComment has made that needless. */
    public static boolean hasStatistics(Run run) {
        return run.getStatsSummary() != null || run.getPartialSummary() != null;
    }

    /** The names of its nodes. Empty if they are unknown, or their list cannot be read. */
    public static List<String> nodes(Run run) {
        return HostList.expandOrEmpty(run.getNodeList());
    }

    public static List<Suspension> suspensions(Run run) {
        String text = run.getSuspensions();
        if (text == null) {
            return List.of();
        }
        var suspensions = new ArrayList<Suspension>();
        for (String span : text.split(",", -1)) {
            int dash = span.indexOf('-');
            suspensions.add(new Suspension(
                    Long.valueOf(span.substring(0, dash)),
                    dash == span.length() - 1 ? null : Long.valueOf(span.substring(dash + 1))));
        }
        return suspensions;
    }

    public static @Nullable String formatSuspensions(List<Suspension> suspensions) {
        if (suspensions.isEmpty()) {
            return null;
        }
        return suspensions.stream()
                .map(span -> span.getStartTime() + "-" + (span.getEndTime() == null ? "" : span.getEndTime()))
                .collect(Collectors.joining(","));
    }
}
