package weir.connectors.prometheus;

import org.jspecify.annotations.Nullable;
import weir.schemas.stats.Measure;

/** A query for one quantity of one run. Where a peak has several, the largest answer counts. */
record Term(ExporterKind exporter, Quantity quantity, String text) {
    enum Quantity {
        TOTAL_MEMORY(Measure.TOTAL_MEMORY),
        USED_MEMORY(Measure.USED_MEMORY),
        CPU_SECONDS(Measure.CPU_SECONDS),
        CPUS(Measure.CPUS),
        GPU_TOTAL_MEMORY(Measure.GPU_TOTAL_MEMORY),
        GPU_USED_MEMORY(Measure.GPU_USED_MEMORY),
        GPU_UTILIZATION(Measure.GPU_UTILIZATION),
        /** The share of a GPU that CEEMS gives the run. */
        HELD(null),
        /** A GPU that bore the job's id just before the run began. */
        EARLIER(null),
        /** The run's share of a node's power, by CEEMS' rules. */
        HOST_WATTS(null),
        /** The same for its GPUs on that node. */
        GPU_WATTS(null),
        /** The power of a whole card. */
        CARD_WATTS(null);

        private final @Nullable Measure measure;

        Quantity(@Nullable Measure measure) {
            this.measure = measure;
        }

        /** Null if a summary has no place for it. */
        @Nullable
        Measure measure() {
            return measure;
        }

        boolean isMean() {
            return this == GPU_UTILIZATION || this == HOST_WATTS || this == GPU_WATTS || this == CARD_WATTS;
        }
    }
}
