package weir.connectors.prometheus;

import java.util.ArrayList;
import java.util.List;
import weir.connectors.prometheus.Term.Quantity;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;

/** The queries about dcgm-exporter's series, which also hold the GPU figures of a site with CEEMS. */
final class DcgmTerms {
    static final String JOB_LABEL = "hpc_job";
    static final String UTILISATION = "DCGM_FI_DEV_GPU_UTIL";
    /** A ratio, and all that a MIG slice has. */
    static final String ENGINE_ACTIVE = "DCGM_FI_PROF_GR_ENGINE_ACTIVE";

    static final String USED_MIB = "DCGM_FI_DEV_FB_USED";
    static final String FREE_MIB = "DCGM_FI_DEV_FB_FREE";
    static final String RESERVED_MIB = "DCGM_FI_DEV_FB_RESERVED";

    /** Makes one series of a GPU that has several, as for each of its jobs or after a driver's upgrade. */
    private static final String EACH_GPU = "max by(gpu,UUID,gpuuuid,GPU_I_ID,gpuiid,instance,Hostname,hostname)";

    private DcgmTerms() {}

    static List<Term> ofJob(Lookback time) {
        if (!time.span().mayHaveGpus()) {
            return List.of();
        }
        String job = jobs(List.of(time.span().run()));
        var terms = new ArrayList<>(ofGpus(ExporterKind.DCGM, job, time));
        terms.add(new Term(ExporterKind.DCGM, Quantity.EARLIER, seen(job + time.before())));
        return terms;
    }

    /** Step by step like jobstats' queries, so that the same samples give the same figures. */
    static List<Term> ofGpus(ExporterKind exporter, String gpus, Lookback time) {
        String samples = gpus + time.samples();
        String usable = "min_over_time(" + USED_MIB + samples + ")+max_over_time(" + FREE_MIB + samples + ")";
        String percent = "(" + time.sinceStart(UTILISATION + gpus) + " or " + time.sinceStart(ENGINE_ACTIVE + gpus)
                + "*100)<Inf";
        String mebibytes = ")*" + Size.MIB;
        return List.of(
                new Term(
                        exporter,
                        Quantity.GPU_UTILIZATION,
                        "avg_over_time((" + EACH_GPU + "(" + percent + "))" + time.steps() + ")"),
                new Term(
                        exporter,
                        Quantity.GPU_USED_MEMORY,
                        "max_over_time((" + EACH_GPU + time.sinceStart(USED_MIB + gpus) + ")" + time.steps()
                                + mebibytes),
                new Term(exporter, Quantity.GPU_TOTAL_MEMORY, "(" + usable + mebibytes),
                new Term(
                        exporter,
                        Quantity.GPU_TOTAL_MEMORY,
                        "(" + usable + "+max_over_time(" + RESERVED_MIB + samples + ")" + mebibytes),
                new Term(
                        exporter,
                        Quantity.CARD_WATTS,
                        "(rate(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION" + samples
                                + ")/1000>0 or avg_over_time(DCGM_FI_DEV_POWER_USAGE" + samples + "))"));
    }

    /** The selector for runs of one cluster. */
    static String jobs(List<Run> runs) {
        return Selector.jobs(JOB_LABEL, runs);
    }

    /** The GPUs that have any utilisation sample in a selector's range. */
    static String seen(String range) {
        return "(count_over_time(" + UTILISATION + range + ") or count_over_time(" + ENGINE_ACTIVE + range + "))";
    }
}
