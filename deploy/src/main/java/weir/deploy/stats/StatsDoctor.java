package weir.deploy.stats;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import weir.connectors.log.Throttle;
import weir.connectors.stats.Prometheus;
import weir.connectors.stats.PrometheusException;
import weir.connectors.stats.Series;
import weir.connectors.writeback.Destination;
import weir.connectors.writeback.JobstatsTables;
import weir.connectors.writeback.SacctmgrComments;
import weir.connectors.writeback.SqlComments;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.service.Findings;

/** Checks that Prometheus has the series that Weir will ask for, and that summaries can be stored. */
record StatsDoctor(Config config, Findings findings) {
    private static final String CHECK = "prometheus";

    void examine() {
        try {
            var endpoint = PrometheusSettings.endpoint(config);
            if (endpoint.isPresent()) {
                examine(new Prometheus(endpoint.get(), answerTime -> {}));
            }
            var throttle = new Throttle(config.get(WriteBackSettings.RATE), Clock.systemUTC());
            for (Destination destination : WriteBackSettings.destinations(config, throttle)) {
                examine(destination);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void examine(Prometheus prometheus) throws InterruptedException {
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
            if (older && config.get(PrometheusSettings.GPU_JOBID_LABEL)) {
                findings.fault(CHECK, "the GPU series have no jobid label", "Set prometheus.gpu-jobid-label to false.");
            }
        } catch (PrometheusException e) {
            findings.fault(
                    CHECK, Causes.of(e), "Check prometheus.url, and the credentials and TLS files under prometheus.");
        }
    }

    private List<Series> ask(Prometheus prometheus, String query) throws PrometheusException, InterruptedException {
        return prometheus.query(
                query, Clock.systemUTC().instant().getEpochSecond(), config.get(PrometheusSettings.TIMEOUT));
    }

    private void examine(Destination destination) throws InterruptedException {
        String check = "writeback-" + destination.name();
        try (destination) {
            if (destination instanceof SqlComments sql) {
                List<String> clusters = sql.check();
                if (clusters.isEmpty()) {
                    findings.fault(
                            check, "the database shows no job table", "Name slurmdbd's database in writeback.url.");
                } else {
                    findings.ok(check, "may write AdminComment of " + String.join(", ", clusters));
                }
            } else if (destination instanceof SacctmgrComments sacctmgr) {
                findings.ok(
                        check, "through sacctmgr of " + sacctmgr.check() + ", which needs AdminLevel=Administrator");
            } else if (destination instanceof JobstatsTables tables) {
                findings.ok(check, tables.exist() ? "the tables exist" : "the first summary will create the tables");
            }
        } catch (SQLException e) {
            findings.fault(
                    check,
                    Causes.of(e),
                    destination instanceof SqlComments
                            ? "Set writeback.user to a user with GRANT SELECT, UPDATE (admin_comment) on each job table."
                            : "Check the URL, user and password under writeback.tables.");
        } catch (IOException e) {
            findings.fault(
                    check, Causes.of(e), "Set writeback.url to slurmdbd's database, or mend writeback.sacctmgr.");
        }
    }
}
