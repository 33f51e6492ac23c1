package weir.connectors.slurm.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.text.Json;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.slurm.Size;
import weir.schemas.testing.Checkout;

/** Weir's series, dashboards and alert rules, against a real Prometheus that scrapes it. */
class DashboardsIT {
    private static final long NOW = Instant.now().getEpochSecond();
    private static final MadeUpCluster CLUSTER = new MadeUpCluster(NOW, 40);
    private static final AtomicLong NEXT_JOB = new AtomicLong(2);

    @TempDir
    static Path dir;

    private static CannedSlurm slurm;
    private static TestInflux influx;
    private static TestWeir weir;
    private static TestPrometheus prometheus;

    @BeforeAll
    static void start() throws IOException {
        slurm = CLUSTER.commands(Files.createDirectory(dir.resolve("bin")), 40, 400);
        influx = new TestInflux(dir).start();
        prometheus = TestPrometheus.create()
                .load(new JobSeries(MadeUpCluster.NAME, 30)
                        .node(1, "g0001", NOW - 20_000, NOW - 19_000, Size.GIB)
                        .gpu(1, "g0001", "minor_number=\"0\"", NOW - 20_000, NOW - 19_000, age -> 80)
                        .openMetrics());
        weir = TestWeir.create()
                .set(influx.settings())
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", slurm.directory())
                .set("scheduler.interval", "1s")
                .set("scheduler.max-events", 0)
                .set("metrics.max-names", 10)
                .set("stand-ins.trial", true)
                .set("prometheus.url", prometheus.url())
                .set("stats.window", "100ms");
        prometheus
                .configuration("""
                        scrape_configs:
                          - job_name: weir
                            scrape_interval: 1s
                            static_configs: [{targets: ["%s"]}]
                        """.formatted(URI.create(weir.url()).getAuthority()))
                .start();
        weir.start();
        CLUSTER.events(1, CLUSTER.row("train", "gpu", NOW - 21_000, NOW - 20_000, NOW - 19_000))
                .forEach(weir.log()::append);
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {weir, prometheus, influx}) {
            if (resource != null) {
                resource.close();
            }
        }
    }

    @Test
    void everyDashboardQueryReturnsDataAndPromtoolPassesTheMetrics() throws IOException {
        List<String> unanswered = dashboardQueries();
        assertThat(unanswered).hasSizeGreaterThan(60);

        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            // Rates and quantiles need jobs that end between two scrapes.
            endAJob();
            callTheStandIns();
            unanswered.removeIf(DashboardsIT::returnsData);
            assertThat(unanswered).isEmpty();
        });

        // A relay's series appear with its first report.
        Files.writeString(RelayReport.file(weir.spoolDir(), "127.0.0.1:6819"), "written=" + NOW);
        List<String> types = Pattern.compile("weir_\\w+")
                .matcher(Files.readString(Checkout.path("deploy/prometheus/alerts.yml")))
                .results()
                .map(name -> "# TYPE " + name.group() + " ")
                .toList();
        // A scrape leaves out a figure that takes too long to measure.
        await().atMost(TestWeir.PATIENCE).untilAsserted(() -> {
            String metrics = weir.get("/metrics").body();
            assertThat(metrics).contains(types);
            Path file = Files.writeString(dir.resolve("metrics.txt"), metrics);
            Shell.run(new ProcessBuilder("promtool", "check", "metrics").redirectInput(file.toFile()))
                    .checked();
        });
    }

    @Test
    void alertRulesPassTheirUnitTests() {
        String tests = Checkout.path("deploy/prometheus/alerts-test.yml").toString();

        assertThat(Shell.run("promtool", "test", "rules", tests).checked()).contains("SUCCESS");
    }

    @Test
    void usersBeyondTheBoundShareOneSeriesAndNoJobIsLost() {
        await().atMost(TestWeir.PATIENCE).untilAsserted(() -> {
            List<String> users = series("weir_user_jobs{");
            assertThat(users).hasSize(2 * (10 + 1)).anyMatch(line -> line.contains("user=\"(others)\""));
            assertThat(users.stream()
                            .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                            .sum())
                    .isEqualTo(400);
        });
    }

    @Test
    void failedPollRemovesItsSeriesAndLeavesTheOthers() {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> !series("weir_cluster_jobs{").isEmpty());

        slurm.script("squeue", "exit 1");
        try {
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(weir.get("/metrics").body())
                            .contains("weir_poll_up{cluster=\"example\",kind=\"queue\"} 0.0")
                            .contains("weir_poll_last_success_timestamp_seconds{cluster=\"example\",kind=\"queue\"}")
                            .contains("weir_cluster_cpus{cluster=\"example\"} 2560.0")
                            .doesNotContain("weir_cluster_jobs", "weir_cluster_allocated_gpus"));
        } finally {
            slurm.printsAgain("squeue");
        }
        await().atMost(TestWeir.PATIENCE)
                .until(() -> !series("weir_cluster_jobs{").isEmpty());
    }

    private static List<String> series(String prefix) {
        return weir.get("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith(prefix))
                .toList();
    }

    private static void endAJob() {
        long id = NEXT_JOB.getAndIncrement();
        CLUSTER.events(id, CLUSTER.row("sim", "compute", NOW - 900, NOW - 600, NOW - 10))
                .forEach(weir.log()::append);
        var mail = MailRequest.newBuilder()
                .setId("end-" + id)
                .setCluster(MadeUpCluster.NAME)
                .setJobId(id)
                .setStamp(Events.stampOfSecond(NOW - 10))
                .setType(MailType.ENDED)
                .setRecipients("user@example.org")
                .setSubject("Slurm Job_id=" + id + " Name=sim Ended")
                .build();
        weir.log().append(weir.topics().mailRequests(), RunKey.job(MadeUpCluster.NAME, id), mail);
    }

    /** One call that is answered even on trial, one that is handed over, and a trial's verdict. */
    private static void callTheStandIns() {
        Map.of("seff", "alone=yes\0--\0-h\0", "squeue", "terminal=yes\0--\0", "jobstats", "same=yes\0--\0")
                .forEach((command, call) -> weir.post("/api/v1/stand-ins/" + command, call.getBytes(UTF_8)));
    }

    /** With Grafana's variables filled in, and the series behind each list of clusters. */
    private static List<String> dashboardQueries() throws IOException {
        var queries = new ArrayList<String>();
        for (String name : List.of("cluster", "efficiency", "waste", "accounting", "health", "load")) {
            JsonNode dashboard = Json.read(Files.readString(Checkout.path("deploy/grafana/" + name + ".json")));
            queries.addAll(dashboard.findValuesAsText("expr"));
            dashboard.get("templating").findValuesAsText("query").stream()
                    .filter(query -> query.startsWith("label_values("))
                    .forEach(
                            query -> queries.add(query.replaceAll("label_values\\((\\w+), (\\w+)\\)", "$1{$2!=\"\"}")));
        }
        Map.of("$cluster", MadeUpCluster.NAME, "$window", "7d", "$__rate_interval", "1m")
                .forEach((variable, value) -> queries.replaceAll(query -> query.replace(variable, value)));
        return queries;
    }

    private static boolean returnsData(String query) {
        URI uri = URI.create(prometheus.url() + "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8));
        try (InputStream answer = uri.toURL().openStream()) {
            return Json.MAPPER.readTree(answer).findValues("value").stream()
                    .anyMatch(value -> !value.get(1).asText().equals("NaN"));
        } catch (IOException e) {
            throw new IllegalStateException("Prometheus refused " + query, e);
        }
    }
}
