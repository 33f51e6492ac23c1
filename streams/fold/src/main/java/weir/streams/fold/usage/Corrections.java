package weir.streams.fold.usage;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Usage;

/** Slices charges by the hour, and gathers how much each hourly total has to move. */
public final class Corrections {
    static final long HOUR = 3600;

    private record Cell(
            String cluster,
            long hour,
            @Nullable String user,
            @Nullable String account,
            @Nullable String partition) {}

    private final Map<Cell, Usage> byCell = new HashMap<>();
    private boolean keepsZeros;

    /** The number of hours that slicing this span takes. */
    public static long hours(long from, long to) {
        return Math.max(0, to - from) / HOUR + 1;
    }

    /** Counts the run in the hour of its start. The sign is as for {@link #slice}. */
    public void countStart(Charge charge, int sign) {
        keepsZeros |= sign == 0;
        Usage first = cell(charge, charge.getStartTime());
        first.setRunsStarted(first.getRunsStarted() + sign);
    }

    public int size() {
        return byCell.size();
    }

    /** Returns what has gathered, and forgets it. */
    public List<Usage> take() {
        var gathered = byCell.values().stream()
                .filter(usage -> keepsZeros || !UsageTotals.isZero(usage))
                .toList();
        byCell.clear();
        keepsZeros = false;
        return gathered;
    }

    /** @param sign 1 adds what the run used between the two times, -1 takes it back, and 0 only names its hours */
    public void slice(Charge charge, long from, long to, int sign) {
        keepsZeros |= sign == 0;
        for (long at = from; at < to; ) {
            long next = Math.min(to, hourOf(at) + HOUR);
            long before = elapsedAt(charge, at);
            long after = elapsedAt(charge, next);
            if (after != before) {
                charge(cell(charge, at), charge, before, after, sign);
            }
            at = next;
        }
    }

    /** What the run used between two times, in one record under the hour of the first. */
    public static Usage between(Charge charge, long from, long to) {
        Usage usage = UsageTotals.empty(
                charge.getCluster(), hourOf(from), charge.getUserName(), charge.getAccount(), charge.getPartition());
        charge(usage, charge, elapsedAt(charge, from), elapsedAt(charge, to), 1);
        return usage;
    }

    /** The run time up to {@code time}. Slices are differences of this, so they always add up to the whole. */
    private static long elapsedAt(Charge charge, long time) {
        long elapsed = outsidePauses(charge, time);
        long unplaced = charge.getUnplacedPauseSeconds();
        if (unplaced == 0 || elapsed == 0) {
            return elapsed;
        }
        if (charge.getRunning()) {
            return Math.max(0, elapsed - unplaced);
        }
        // sacct gives only the total of the suspensions, so every hour bears its share.
        long whole = outsidePauses(charge, charge.getEndTime());
        return elapsed * Math.max(0, whole - unplaced) / whole;
    }

    private static long outsidePauses(Charge charge, long time) {
        long seconds = time - charge.getStartTime();
        List<Long> pauses = charge.getPauses();
        for (int i = 0; i < pauses.size() && pauses.get(i) < time; i += 2) {
            seconds -= Math.min(time, pauses.get(i + 1)) - pauses.get(i);
        }
        return seconds;
    }

    /** For the part of the run between two amounts of its run time. */
    private static void charge(Usage usage, Charge charge, long before, long after, int sign) {
        long seconds = sign * (after - before);
        long coreSeconds = seconds * charge.getCpus();
        long gpuSeconds = seconds * charge.getGpus();
        usage.setRunSeconds(usage.getRunSeconds() + seconds);
        usage.setCoreSeconds(usage.getCoreSeconds() + coreSeconds);
        usage.setMemoryMibSeconds(usage.getMemoryMibSeconds() + seconds * charge.getMemoryMib());
        usage.setGpuSeconds(usage.getGpuSeconds() + gpuSeconds);
        usage.setNodeSeconds(usage.getNodeSeconds() + seconds * charge.getNodes());
        usage.setBillingSeconds(usage.getBillingSeconds() + seconds * charge.getBilling());
        if (charge.getCpuEfficiency() != null) {
            usage.setCpuEfficiencyWeight(usage.getCpuEfficiencyWeight() + coreSeconds);
            usage.setCpuEfficiencySum(usage.getCpuEfficiencySum() + coreSeconds * charge.getCpuEfficiency());
        }
        if (charge.getMemoryEfficiency() != null) {
            usage.setMemoryEfficiencyWeight(usage.getMemoryEfficiencyWeight() + coreSeconds);
            usage.setMemoryEfficiencySum(usage.getMemoryEfficiencySum() + coreSeconds * charge.getMemoryEfficiency());
        }
        if (charge.getTimeEfficiency() != null) {
            usage.setTimeEfficiencyWeight(usage.getTimeEfficiencyWeight() + coreSeconds);
            usage.setTimeEfficiencySum(usage.getTimeEfficiencySum() + coreSeconds * charge.getTimeEfficiency());
        }
        if (charge.getGpuEfficiency() != null) {
            usage.setGpuEfficiencyWeight(usage.getGpuEfficiencyWeight() + gpuSeconds);
            usage.setGpuEfficiencySum(usage.getGpuEfficiencySum() + gpuSeconds * charge.getGpuEfficiency());
        }
        Long joules = charge.getEnergyJoules();
        if (joules != null && seconds != 0) {
            double whole = (double) elapsedAt(charge, charge.getEndTime());
            LongUnaryOperator part =
                    all -> sign * (Math.round(all * (after / whole)) - Math.round(all * (before / whole)));
            usage.setMeteredCoreSeconds(usage.getMeteredCoreSeconds() + coreSeconds);
            usage.setEnergyJoules(usage.getEnergyJoules() + part.applyAsLong(joules));
            usage.setUndividedEnergyJoules(
                    usage.getUndividedEnergyJoules() + part.applyAsLong(charge.getUndividedEnergyJoules()));
            usage.setGpuOnlyEnergyJoules(
                    usage.getGpuOnlyEnergyJoules() + part.applyAsLong(charge.getGpuOnlyEnergyJoules()));
        }
    }

    private Usage cell(Charge charge, long time) {
        return byCell.computeIfAbsent(
                new Cell(
                        charge.getCluster(),
                        hourOf(time),
                        charge.getUserName(),
                        charge.getAccount(),
                        charge.getPartition()),
                cell -> UsageTotals.empty(cell.cluster, cell.hour, cell.user, cell.account, cell.partition));
    }

    private static long hourOf(long time) {
        return time - Math.floorMod(time, HOUR);
    }
}
