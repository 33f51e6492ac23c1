package weir.connectors.prometheus;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.UnaryOperator;
import weir.connectors.prometheus.Term.Quantity;
import weir.schemas.avro.Run;

/** The queries about CEEMS' series. They say which GPUs a job holds, and dcgm-exporter's say what those did. */
final class CeemsTerms {
    static final String JOB_LABEL = "uuid";
    static final String UNIT = "ceems_compute_unit_";
    static final String CPUS = UNIT + "cpus";
    static final String GPU_FLAG = UNIT + "gpu_index_flag";
    static final String HOST_WATTS = "uuid:ceems_host_power_watts:pue";
    /** What names a card in dcgm-exporter's series, with and without CEEMS' scrape configuration. */
    static final List<String> CARD_LABELS = List.of("gpuuuid", "UUID");

    private CeemsTerms() {}

    static List<Term> ofJob(Lookback time) {
        String job = jobs(List.of(time.span().run()));
        UnaryOperator<String> peak = name -> "max_over_time(" + UNIT + name + job + time.samples() + ")";
        UnaryOperator<String> watts = name -> "avg_over_time((sum by(instance,hostname,cgrouphostname)(" + name + job
                + ">=0<Inf))" + time.steps() + ")";
        var terms = new ArrayList<>(List.of(
                term(Quantity.TOTAL_MEMORY, peak.apply("memory_total_bytes")),
                // memory_used_bytes would count the page cache.
                term(Quantity.USED_MEMORY, peak.apply("memory_rss_bytes")),
                term(
                        Quantity.CPU_SECONDS,
                        peak.apply("cpu_user_seconds_total") + "+" + peak.apply("cpu_system_seconds_total")),
                term(Quantity.CPUS, peak.apply("cpus") + ">0"),
                term(Quantity.HOST_WATTS, watts.apply(HOST_WATTS))));
        if (time.span().mayHaveGpus()) {
            terms.add(term(Quantity.HELD, peak.apply("gpu_index_flag") + ">0"));
            terms.add(term(Quantity.EARLIER, "max_over_time(" + GPU_FLAG + job + time.before() + ")>0"));
            terms.add(term(Quantity.GPU_WATTS, watts.apply("uuid:ceems_gpu_power_watts:pue")));
        }
        return terms;
    }

    /** A join in the query would have the server read every GPU of the cluster for each run. */
    static List<Term> ofCards(String label, Collection<String> cards, Lookback time) {
        return DcgmTerms.ofGpus(ExporterKind.CEEMS, "{" + Selector.anyOf(label, cards) + "}", time);
    }

    /** The selector for runs of one cluster. */
    static String jobs(List<Run> runs) {
        return Selector.jobs(JOB_LABEL, runs);
    }

    /** The series of a selector's range that show the exporter to be there. */
    static String seen(String range) {
        return "(count_over_time(" + CPUS + range + ") or count_over_time(" + GPU_FLAG + range + "))";
    }

    private static Term term(Quantity quantity, String text) {
        return new Term(ExporterKind.CEEMS, quantity, text);
    }
}
