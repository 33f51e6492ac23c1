package weir.streams.fold.usage;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;

/**
 * The energy that a run took, from the best meter that it has.
 *
 * @param gpuJoules the GPUs' part of it, where that is known
 * @param wholeCards the GPUs' part is that of whole cards, of which the run held only a share
 */
public record RunEnergy(long joules, Meter meter, @Nullable Long gpuJoules, boolean wholeCards) {
    public static final double JOULES_PER_KWH = 3.6e6;

    /** Several times what the largest nodes draw. A counter that wraps or a meter that fails gives far more. */
    private static final double MOST_WATTS_A_NODE = 50_000;
    /** Meters are read seldom, so the figure of a very short run can cover more than its time. */
    private static final long LEAST_SECONDS = 60;

    /** In order of preference. */
    public enum Meter {
        /** CEEMS divides each node's power among its jobs. */
        SHARE_OF_NODES,
        /** Slurm gives each job all that its nodes took. */
        WHOLE_NODES,
        GPUS_ONLY
    }

    /** Empty if nothing has metered the run. */
    public static Optional<RunEnergy> of(Run run) {
        Long gpus = run.getGpuEnergyJoules();
        long ofGpus = requireNonNullElse(gpus, 0L);
        boolean wholeCards = Boolean.TRUE.equals(run.getGpuEnergyShared());
        Long host = run.getHostEnergyJoules();
        if (host != null) {
            return Optional.of(new RunEnergy(host + ofGpus, Meter.SHARE_OF_NODES, gpus, wholeCards));
        }
        long nodes = slurmJoules(run);
        if (nodes > 0 && isPossible(run, nodes)) {
            // A meter that reads less than the GPUs alone cannot include them, as RAPL does not.
            return Optional.of(
                    new RunEnergy(nodes < ofGpus ? nodes + ofGpus : nodes, Meter.WHOLE_NODES, gpus, wholeCards));
        }
        return gpus == null ? Optional.empty() : Optional.of(new RunEnergy(gpus, Meter.GPUS_ONLY, gpus, wholeCards));
    }

    /** Whether Slurm has a figure that the run's nodes cannot have drawn. */
    public static boolean isWild(Run run) {
        return !isPossible(run, slurmJoules(run));
    }

    public double kilowattHours() {
        return joules / JOULES_PER_KWH;
    }

    /** How much of it comes from meters that count again for every other job on the same node or card. */
    public long undividedJoules() {
        if (meter == Meter.WHOLE_NODES) {
            return joules;
        }
        return wholeCards ? requireNonNullElse(gpuJoules, 0L) : 0;
    }

    /**
     * Slurm writes 0 where it has no figure. Its steps' figures overlap, so only the job's own will do. A file may
     * have it in AllocTRES, or in a column of its own.
     */
    private static long slurmJoules(Run run) {
        String tres = run.getAllocTres();
        return tres == null || !tres.contains("energy=")
                ? requireNonNullElse(run.getConsumedEnergyJoules(), 0L)
                : Tres.parse(tres).counts().getOrDefault("energy", 0L);
    }

    private static boolean isPossible(Run run, long joules) {
        long seconds = requireNonNullElse(run.getElapsedSeconds(), 0L) + run.getSuspendedSeconds();
        return joules <= MOST_WATTS_A_NODE * requireNonNullElse(run.getNodes(), 1L) * Math.max(LEAST_SECONDS, seconds);
    }
}
