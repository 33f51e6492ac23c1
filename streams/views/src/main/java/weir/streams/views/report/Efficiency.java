package weir.streams.views.report;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

/** A run's efficiency in percent, as its report gives it: from Prometheus if that has one, else from accounting. */
public final class Efficiency {
    private Efficiency() {}

    public static @Nullable Double cpu(Run run) {
        return run.getStatsCpuEfficiency() != null ? run.getStatsCpuEfficiency() : run.getCpuEfficiency();
    }

    public static @Nullable Double memory(Run run) {
        return run.getStatsMemoryEfficiency() != null ? run.getStatsMemoryEfficiency() : run.getMemoryEfficiency();
    }
}
