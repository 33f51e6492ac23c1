package weir.streams.fold.usage;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;
import weir.streams.fold.JobFold;

/** Decides what a run is charged for. */
public final class Charges {
    /** Covers KillWait and a usual OverTimeLimit. */
    private static final long GRACE_SECONDS = Duration.ofHours(1).toSeconds();

    /** Keeps a damaged time from turning into half a million hours. */
    private static final long LONGEST_RUN_SECONDS = Duration.ofDays(2 * 366).toSeconds();

    /** A run that seems longer than this has a wrong start, such as 1970, and so no hours that could be charged. */
    private static final long IMPOSSIBLE_SECONDS = 5 * LONGEST_RUN_SECONDS;

    private Charges() {}

    /**
     * What a run is charged for, as far as its times can be believed.
     *
     * @param lastWord the latest epoch second at which a source spoke of the run
     * @param now the epoch second at which Weir heard of it
     * @param remarks is told why, if the run is charged for less than its times say
     */
    public static @Nullable Charge credible(Run run, LongSupplier lastWord, long now, Consumer<String> remarks) {
        Charge charge = of(run);
        if (charge == null) {
            return null;
        }
        long start = charge.getStartTime();
        if (start >= JobFold.END_OF_TIME) {
            remarks.accept("the run is not charged: its start, " + start + ", is not a time before the year 2286");
            return null;
        }
        boolean unlimited = charge.getRunning() && charge.getEndTime() - start >= LONGEST_RUN_SECONDS;
        long seconds = unlimited ? now - start : charge.getRunning() ? 0 : span(run, start);
        if (seconds > IMPOSSIBLE_SECONDS) {
            remarks.accept("the run is not charged: it cannot have run for " + seconds / 86_400 + " days from "
                    + Instant.ofEpochSecond(start));
            return null;
        }
        if (unlimited && run.getImported()) {
            // Nothing says that a run in an old file went on after the file was written.
            seconds = Math.max(0, lastWord.getAsLong() - start);
            charge.setEndTime(start + Math.min(LONGEST_RUN_SECONDS, seconds));
        }
        if (seconds > LONGEST_RUN_SECONDS) {
            remarks.accept("the run is charged for its first two years only, from " + Instant.ofEpochSecond(start));
        }
        if (!charge.getRunning()) {
            RunEnergy.of(run).ifPresent(energy -> {
                charge.setEnergyJoules(energy.joules());
                charge.setUndividedEnergyJoules(energy.undividedJoules());
                charge.setGpuOnlyEnergyJoules(energy.meter() == RunEnergy.Meter.GPUS_ONLY ? energy.joules() : 0);
            });
        }
        return charge;
    }

    /** Whether a charge may replace one that was final. An old file, or one with fewer columns, must not. */
    public static boolean knowsAsMuch(Charge charge, Charge former) {
        return !charge.getRunning()
                && Stream.<Function<Charge, @Nullable Object>>of(
                                Charge::getUserName,
                                Charge::getAccount,
                                Charge::getPartition,
                                Charge::getCpuEfficiency,
                                Charge::getMemoryEfficiency,
                                Charge::getTimeEfficiency,
                                Charge::getGpuEfficiency,
                                Charge::getEnergyJoules)
                        .allMatch(field -> field.apply(charge) != null || field.apply(former) == null)
                && Stream.<ToLongFunction<Charge>>of(
                                Charge::getCpus,
                                Charge::getMemoryMib,
                                Charge::getGpus,
                                Charge::getNodes,
                                Charge::getBilling)
                        .allMatch(field -> field.applyAsLong(charge) > 0 || field.applyAsLong(former) == 0);
    }

    /** Takes its times as they are and has no energy, as release 0.1.0 did. Null for a run that is waiting or never ran. */
    public static @Nullable Charge of(@Nullable Run run) {
        if (run == null || run.getStartTime() == null || run.getStartTime() <= 0) {
            return null;
        }
        long start = run.getStartTime();
        boolean ended = Runs.ended(run);
        var charge = new Charge();
        charge.setCluster(run.getCluster());
        charge.setUserName(Runs.owner(run));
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
