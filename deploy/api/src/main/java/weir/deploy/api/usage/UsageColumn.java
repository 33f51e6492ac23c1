package weir.deploy.api.usage;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.RunEnergy;

/** The figures that follow from a total. */
public enum UsageColumn implements UsageFigure {
    RUNS("Runs", Usage::getRunsStarted),
    CORE_HOURS("Core-hours", usage -> hours(usage.getCoreSeconds())),
    GB_HOURS("GB-hours", usage -> hours(usage.getMemoryMibSeconds() / 1024.0)),
    GPU_HOURS("GPU-hours", usage -> hours(usage.getGpuSeconds())),
    NODE_HOURS("Node-hours", usage -> hours(usage.getNodeSeconds())),
    BILLING_HOURS("Billing-hours", usage -> hours(usage.getBillingSeconds())),
    CORE_SECONDS("Core-seconds", Usage::getCoreSeconds),
    MEMORY_MIB_SECONDS("MiB-seconds", Usage::getMemoryMibSeconds),
    GPU_SECONDS("GPU-seconds", Usage::getGpuSeconds),
    RATED_CORE_HOURS("Rated core-hours", usage -> hours(usage.getCpuEfficiencyWeight())),
    CPU_EFFICIENCY("CPU %", usage -> percent(usage.getCpuEfficiencySum(), usage.getCpuEfficiencyWeight())),
    MEMORY_EFFICIENCY("Memory %", usage -> percent(usage.getMemoryEfficiencySum(), usage.getMemoryEfficiencyWeight())),
    TIME_EFFICIENCY("Time %", usage -> percent(usage.getTimeEfficiencySum(), usage.getTimeEfficiencyWeight())),
    GPU_EFFICIENCY("GPU %", usage -> percent(usage.getGpuEfficiencySum(), usage.getGpuEfficiencyWeight())),
    IDLE_CORE_HOURS("Idle core-hours", UsageColumn::idleCoreHours),
    ENERGY_KWH("kWh", usage -> kilowattHours(usage, usage.getEnergyJoules())),
    UNDIVIDED_ENERGY_KWH("Undivided kWh", usage -> kilowattHours(usage, usage.getUndividedEnergyJoules())),
    METERED_CORE_HOURS("Metered core-hours", usage -> hours(usage.getMeteredCoreSeconds()));

    static final List<UsageColumn> OF_USAGE = List.of(RUNS, CORE_HOURS, GB_HOURS, GPU_HOURS, NODE_HOURS, BILLING_HOURS);

    /** The whole numbers behind the hours, for programs. */
    static final List<UsageColumn> EXACT = List.of(CORE_SECONDS, MEMORY_MIB_SECONDS, GPU_SECONDS);

    static final List<UsageColumn> OF_EFFICIENCY = List.of(
            RUNS,
            CORE_HOURS,
            RATED_CORE_HOURS,
            CPU_EFFICIENCY,
            MEMORY_EFFICIENCY,
            TIME_EFFICIENCY,
            GPU_EFFICIENCY,
            IDLE_CORE_HOURS);

    private final String title;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Function<Usage, @Nullable Number> figure;

    UsageColumn(String title, Function<Usage, @Nullable Number> figure) {
        this.title = title;
        this.figure = figure;
    }

    @Override
    public String title() {
        return title;
    }

    @Override
    public @Nullable Number of(Usage total) {
        return figure.apply(total);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static double hours(double seconds) {
        return Math.round(seconds / 3600 * 1e6) / 1e6;
    }

    private static @Nullable Double kilowattHours(Usage usage, long joules) {
        boolean metered = usage.getMeteredCoreSeconds() > 0 || usage.getEnergyJoules() > 0;
        return metered ? Double.valueOf(Math.rint(joules / RunEnergy.JOULES_PER_KWH * 1e6) / 1e6) : null;
    }

    private static @Nullable Double percent(long sum, long weight) {
        return weight == 0 ? null : Math.round((double) sum / weight) / 100.0;
    }

    private static @Nullable Double idleCoreHours(Usage usage) {
        long weight = usage.getCpuEfficiencyWeight();
        return weight == 0 ? null : hours(Math.max(0, weight - usage.getCpuEfficiencySum() / 1e4));
    }
}
