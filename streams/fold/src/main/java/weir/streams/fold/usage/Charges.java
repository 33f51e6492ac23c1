package weir.streams.fold.usage;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;

/** Decides what a run is charged for. */
public final class Charges {
    /** Covers KillWait and a usual OverTimeLimit. */
    private static final long GRACE_SECONDS = Duration.ofHours(1).toSeconds();

    /** Keeps a damaged time from turning into half a million hours. */
    private static final long LONGEST_RUN_SECONDS = Duration.ofDays(2 * 366).toSeconds();

    private Charges() {}

    /** Null for a run that is waiting or never ran. */
    public static @Nullable Charge of(@Nullable Run run) {
        if (run == null || run.getStartTime() == null || run.getStartTime() <= 0) {
            return null;
        }
        long start = run.getStartTime();
        boolean ended = Runs.ended(run);
        var charge = new Charge();
        charge.setCluster(run.getCluster());
        charge.setUserName(user(run));
        charge.setAccount(run.getAccount());
        charge.setPartition(run.getPartition());
        charge.setStartTime(start);
        charge.setEndTime(start
                + Math.min(LONGEST_RUN_SECONDS, Math.max(0, ended ? span(run, start) : longestSpan(run))));
        charge.setRunning(!ended);
        setPauses(charge, run);
        charge.setCpus(orZero(run.getCpus()));
        charge.setMemoryMib(orZero(run.getMemoryBytes()) / Size.MIB);
        charge.setGpus(orZero(run.getGpus()));
        charge.setNodes(orZero(run.getNodes()));
        charge.setBilling(billing(run.getAllocTres()));
        if (ended) {
            charge.setCpuEfficiency(hundredths(run.getCpuEfficiency(), run.getStatsCpuEfficiency()));
            charge.setMemoryEfficiency(hundredths(run.getMemoryEfficiency(), run.getStatsMemoryEfficiency()));
            charge.setTimeEfficiency(hundredths(run.getTimeEfficiency(), null));
            charge.setGpuEfficiency(hundredths(run.getGpuEfficiency(), null));
        }
        return charge;
    }

    private static @Nullable String user(Run run) {
        return run.getUserName() != null || run.getUid() == null
                ? run.getUserName()
                : run.getUid().toString();
    }

    private static long span(Run run, long start) {
        return run.getEndTime() != null
                ? run.getEndTime() - start
                : orZero(run.getElapsedSeconds()) + run.getSuspendedSeconds();
    }

    /** A run whose end was never heard, as in an old file, must not accrue for ever. */
    private static long longestSpan(Run run) {
        Long minutes = run.getTimeLimitMinutes();
        return minutes == null ? LONGEST_RUN_SECONDS : minutes * 60 + run.getSuspendedSeconds() + GRACE_SECONDS;
    }

    private static void setPauses(Charge charge, Run run) {
        List<Long> pauses = new ArrayList<>(0);
        long reached = charge.getStartTime();
        long closedSeconds = 0;
        for (var suspension : Runs.suspensions(run)) {
            Long resumed = suspension.getEndTime();
            long from = Math.max(reached, suspension.getStartTime());
            long to = resumed == null ? charge.getEndTime() : Math.min(resumed, charge.getEndTime());
            if (from < to) {
                pauses.add(from);
                pauses.add(to);
                reached = to;
                closedSeconds += resumed == null && charge.getRunning() ? 0 : to - from;
            }
        }
        charge.setPauses(pauses);
        charge.setUnplacedPauseSeconds(Math.max(0, run.getSuspendedSeconds() - closedSeconds));
    }

    private static long billing(@Nullable String tres) {
        int at = tres == null ? -1 : tres.indexOf("billing=");
        if (tres == null || at < 0) {
            return 0;
        }
        // This runs for every change of every run, so only the one entry is parsed.
        int end = tres.indexOf(',', at);
        return Tres.parse(tres.substring(at, end < 0 ? tres.length() : end))
                .counts()
                .getOrDefault("billing", 0L);
    }

    private static @Nullable Long hundredths(@Nullable Double percent, @Nullable Double otherwise) {
        Double known = percent != null ? percent : otherwise;
        return known == null ? null : Math.round(known * 100);
    }

    private static long orZero(@Nullable Long count) {
        return count == null ? 0 : count;
    }
}
