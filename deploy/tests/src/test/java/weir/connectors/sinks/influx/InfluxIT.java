package weir.connectors.sinks.influx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.status.Findings;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Run;

class InfluxIT {
    private static final long END = 1_798_200_000;

    @TempDir
    static Path dir;

    private static TestInflux influx;
    private static TestWeir weir;

    @BeforeAll
    static void start() {
        influx = new TestInflux(dir).start();
        weir = TestWeir.create()
                .set(influx.settings())
                .set("influx.checks", "efficiency")
                .set("influx.tags.host", "ctl")
                .roles(ServiceRole.WORKERS)
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
        influx.close();
    }

    @Test
    void thousandJobsOfOneSecondAreAThousandPointsHoweverOftenTheyAreSent() {
        publish(1, 1000, "burst", 50);
        awaitPoints("burst", 1000, 50);

        publish(1, 1000, "burst", 60);
        awaitPoints("burst", 1000, 60);
        assertThat(influx.query("SHOW MEASUREMENTS")).containsExactly(Map.of("name", "slurm_job_efficiency"));
        assertThat(influx.query("SHOW FIELD KEYS")).hasSize(3).allMatch(key -> key.containsValue("float"));
    }

    @Test
    void outageLosesNoPoint() {
        influx.close();
        publish(2001, 3000, "outage", 70);
        await().atMost(TestWeir.PATIENCE).until(() -> gauge("weir_influx_up") == 0);

        // Weir is restarted too, so that nothing can have waited in its memory.
        weir.stop();
        weir.start();
        await().atMost(TestWeir.PATIENCE).until(() -> gauge("weir_influx_up") == 0);
        influx.start();

        awaitPoints("outage", 1000, 70);
    }

    @Test
    void namesStayText() {
        publish(4001, 4001, "a b,c=d\"e\n\\", 80);

        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(influx.query("SELECT * FROM slurm_job_efficiency WHERE jobid = 4001"))
                        .singleElement()
                        .satisfies(point -> assertThat(point)
                                .containsEntry("account", "a b,c=d\"e__")
                                .containsEntry("host", "ctl")));
    }

    @Test
    void pointThatInfluxRefusesIsSetAsideAndHoldsNothingUp() {
        publish(5001, 5001, "before", 10);
        awaitPoints("before", 1, 10);
        // A field's type holds for a shard, so this spoils one week only.
        long otherWeek = END - 30 * 86_400;
        assertThat(influx.write("slurm_job_efficiency jobid=1i " + otherWeek + "000000000"))
                .isEqualTo(204);
        Run spoilt = run(5002, "spoilt", 10);
        spoilt.setStartTime(otherWeek - 10);
        spoilt.setEndTime(otherWeek);

        weir.log().append(weir.topics().jobs(), spoilt.getRunKey(), spoilt);
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.read(weir.topics().rejected()))
                        .singleElement()
                        .satisfies(entry -> {
                            assertThat(entry.value().getReason()).contains("field type conflict");
                            assertThat(UTF_8.decode(entry.value().getContent()).toString())
                                    .contains("jobid=5002");
                        }));
        influx.query("DELETE FROM slurm_job_efficiency WHERE time < " + (END - 86_400) + "s");

        publish(5003, 5003, "after", 10);
        awaitPoints("after", 1, 10);
    }

    @Test
    void doctorTellsAWorkingServerFromAWrongAddress() throws Exception {
        var findings = new Findings();
        InfluxDoctor.examine(weir.config().influx().orElseThrow(), findings);
        InfluxDoctor.examine(settings("influx.url=" + influx.url() + "/wrong", "influx.database=x"), findings);

        assertThat(findings.all())
                .extracting(Findings.Finding::verdict)
                .containsExactly(Findings.Verdict.OK, Findings.Verdict.FAULT);
    }

    @Test
    void settingsChooseTheApi() {
        var target = settings("influx.url=" + influx.url(), "influx.bucket=a&b", "influx.org=hpc", "influx.token=t0k")
                .target();

        assertThat(target.write()).hasToString(influx.url() + "/api/v2/write?org=hpc&bucket=a%26b");
        assertThat(target.authorization()).contains("Token t0k");
        assertThatThrownBy(() -> settings("influx.url=" + influx.url()))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("influx.database");
    }

    private static InfluxSettings settings(String... values) {
        return InfluxSettings.read(Config.of(InfluxSettings.ALL, values)).orElseThrow();
    }

    private static double gauge(String name) {
        return weir.service().monitoring().registry().scrape(name::equals).stream()
                .flatMap(metric -> metric.getDataPoints().stream())
                .mapToDouble(point -> ((GaugeDataPointSnapshot) point).getValue())
                .findFirst()
                .orElseThrow();
    }

    private static void awaitPoints(String account, double count, double efficiency) {
        String query = "SELECT count(cpu_efficiency), mean(cpu_efficiency) FROM slurm_job_efficiency WHERE account = '"
                + account + "'";
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(influx.query(query))
                        .extracting(row -> List.of(row.get("count"), row.get("mean")))
                        .containsExactly(List.of(count, efficiency)));
    }

    private static void publish(long firstId, long lastId, String account, double efficiency) {
        LongStream.rangeClosed(firstId, lastId)
                .mapToObj(id -> run(id, account, efficiency))
                .forEach(run -> weir.log().append(weir.topics().jobs(), run.getRunKey(), run));
        weir.log().flush();
    }

    private static Run run(long id, String account, double efficiency) {
        return Run.newBuilder()
                .setRunKey("lab/" + id + "/100")
                .setCluster("lab")
                .setJobId(id)
                .setDisplayId("" + id)
                .setState("COMPLETED")
                .setComplete(true)
                .setUserName("alice")
                .setAccount(account)
                .setPartition("cpu")
                .setSubmitTime(100L)
                .setStartTime(END - 10)
                .setEndTime(END)
                .setElapsedSeconds(10L)
                .setCpus(1L)
                .setAllocTres("cpu=1")
                .setCpuEfficiency(efficiency)
                .build();
    }
}
