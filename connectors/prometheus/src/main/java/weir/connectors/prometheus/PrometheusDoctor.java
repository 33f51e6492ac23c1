package weir.connectors.prometheus;

import java.time.Clock;
import java.util.List;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;

/** Checks that Prometheus has the series that Weir will ask for. */
public record PrometheusDoctor(PrometheusSettings settings, Findings findings) {
    private static final String CHECK = "prometheus";

    public void examine() throws InterruptedException {
        var prometheus = new Prometheus(settings.endpoint(), answerTime -> {});
        try {
            List<String> clusters = ask(prometheus, "count by (cluster) (last_over_time(cgroup_cpus[1h]))").stream()
                    .map(series -> series.label("cluster"))
                    .sorted()
                    .toList();
            if (clusters.isEmpty()) {
                findings.warning(
                        CHECK,
                        "it answers, and has no cgroup_cpus from the last hour",
                        "If jobs ran in that time, have Prometheus scrape the cgroup exporter on every node.");
            } else if (clusters.contains("")) {
                findings.fault(
                        CHECK,
                        "some cgroup_cpus series have no cluster label, so Weir cannot find them",
                        "In the scrape configuration, add the label cluster with Slurm's ClusterName.");
            } else {
                findings.ok(CHECK, "it has job series of " + String.join(", ", clusters));
            }
            boolean older = !ask(prometheus, "count(nvidia_gpu_jobId > 0)").isEmpty()
                    && ask(prometheus, "count(nvidia_gpu_memory_total_bytes{jobid!=\"\"})")
                            .isEmpty();
            if (older && settings.summarizer().promQl().gpuJobIdLabel()) {
                findings.fault(CHECK, "the GPU series have no jobid label", "Set prometheus.gpu-jobid-label to false.");
            }
            examineDelay(prometheus);
        } catch (PrometheusException e) {
            findings.fault(
                    CHECK, Causes.of(e), "Check prometheus.url, and the credentials and TLS files under prometheus.");
        }
    }

    /** A server that hides its newest samples answers a query about now as of some time ago. */
    private void examineDelay(Prometheus prometheus) throws PrometheusException, InterruptedException {
        long now = Clock.systemUTC().instant().getEpochSecond();
        for (Series time : ask(prometheus, "vector(time())")) {
            long hidden = now - Math.round(Double.parseDouble(time.value()));
            if (hidden > settings.summarizer().delay().toSeconds()) {
                findings.warning(
                        CHECK,
                        "it hides its samples of the last " + hidden
                                + " s, so short jobs would show too little CPU time",
                        "Set prometheus.delay to " + (hidden + 5) + "s.");
            }
        }
    }

    private List<Series> ask(Prometheus prometheus, String query) throws PrometheusException, InterruptedException {
        return prometheus.query(
                query,
                Clock.systemUTC().instant().getEpochSecond(),
                settings.summarizer().timeout());
    }
}
