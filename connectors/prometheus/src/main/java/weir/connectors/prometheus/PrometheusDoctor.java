package weir.connectors.prometheus;

import java.time.Instant;
import java.util.List;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;

/** Checks that Prometheus has the series that Weir will ask for. */
public final class PrometheusDoctor {
    private static final String CHECK = "prometheus";
    private static final String LAST_HOUR = "[1h]";

    private final Summarizer.Settings settings;
    private final Prometheus prometheus;
    private final Findings findings;

    public PrometheusDoctor(PrometheusSettings settings, Findings findings) {
        this.settings = settings.summarizer();
        this.prometheus = new Prometheus(settings.endpoint(), answerTime -> {});
        this.findings = findings;
    }

    public void examine() throws InterruptedException {
        examine(Instant.now());
    }

    void examine(Instant time) throws InterruptedException {
        long now = time.getEpochSecond();
        try {
            boolean jobstats = uses(ExporterKind.JOBSTATS) && examineJobstats(now);
            boolean ceems = uses(ExporterKind.CEEMS) && has(CeemsTerms.seen(LAST_HOUR), now);
            if (ceems) {
                findings.ok(CHECK, "it has CEEMS' job series");
            }
            boolean dcgm = uses(ExporterKind.DCGM) && examineDcgm(ceems, now);
            if (!jobstats && !ceems && !dcgm) {
                findings.warning(
                        CHECK,
                        "it answers, and has no job series from the last hour",
                        "If jobs ran in that time, have it scrape jobstats' exporters, dcgm-exporter or CEEMS on every node, and check prometheus.exporters.");
            }
            examineDelay();
        } catch (PrometheusException e) {
            findings.fault(
                    CHECK, Causes.of(e), "Check prometheus.url, and the credentials and TLS files under prometheus.");
        }
    }

    /** Returns whether the cgroup exporter is there. */
    private boolean examineJobstats(long now) throws PrometheusException, InterruptedException {
        List<String> clusters = ask("count by (cluster) (last_over_time(cgroup_cpus" + LAST_HOUR + "))", now).stream()
                .map(series -> series.label("cluster"))
                .sorted()
                .toList();
        if (clusters.contains("")) {
            findings.fault(
                    CHECK,
                    "some cgroup_cpus series have no cluster label, so Weir cannot find them",
                    "In the scrape configuration, add the label cluster with Slurm's ClusterName.");
        } else if (!clusters.isEmpty()) {
            findings.ok(CHECK, "it has job series of " + String.join(", ", clusters));
        }
        if (settings.promQl().gpuJobIdLabel()
                && has("(nvidia_gpu_jobId > 0)", now)
                && !has("(nvidia_gpu_memory_total_bytes{jobid!=\"\"})", now)) {
            findings.fault(CHECK, "the GPU series have no jobid label", "Set prometheus.gpu-jobid-label to false.");
        }
        return !clusters.isEmpty();
    }

    /** Returns whether it found anything to say. CEEMS and jobstats' GPU exporter name the jobs themselves. */
    private boolean examineDcgm(boolean hasCeems, long now) throws PrometheusException, InterruptedException {
        if (has(DcgmTerms.seen("{" + DcgmTerms.JOB_LABEL + "!=\"\"}" + LAST_HOUR), now)) {
            findings.ok(CHECK, "dcgm-exporter's series name their jobs");
            return true;
        }
        if (hasCeems || !has(DcgmTerms.seen(LAST_HOUR), now) || has("(nvidia_gpu_memory_total_bytes)", now)) {
            return false;
        }
        findings.warning(
                CHECK,
                "dcgm-exporter's series of the last hour have no hpc_job label, so Weir cannot tell whose GPUs they are",
                "If GPU jobs ran in that time, start it with --hpc-job-mapping-dir, and have the prolog write each job's id there.");
        return true;
    }

    /** A server that hides its newest samples answers a query about now as of some time ago. */
    private void examineDelay() throws PrometheusException, InterruptedException {
        long now = Instant.now().getEpochSecond();
        for (Series time : ask("vector(time())", now)) {
            long hidden = now - Math.round(Double.parseDouble(time.value()));
            if (hidden > settings.delay().toSeconds()) {
                findings.warning(
                        CHECK,
                        "it hides its samples of the last " + hidden
                                + " s, so short jobs would show too little CPU time",
                        "Set prometheus.delay to " + (hidden + 5) + "s.");
            }
        }
    }

    private boolean uses(ExporterKind exporter) {
        return settings.exporters().contains(exporter);
    }

    /** @param series in brackets */
    private boolean has(String series, long now) throws PrometheusException, InterruptedException {
        return !ask("count" + series, now).isEmpty();
    }

    private List<Series> ask(String query, long now) throws PrometheusException, InterruptedException {
        return prometheus.query(query, now, settings.timeout());
    }
}
