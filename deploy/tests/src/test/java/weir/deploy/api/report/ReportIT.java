package weir.deploy.api.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.task;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Run;

/** Job ids as people type them. */
class ReportIT {
    private static final long T = Instant.parse("2026-03-02T12:00:00Z").getEpochSecond();

    private static final String SECRET = "the proxy's own secret";

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create()
                .env("TZ", "UTC")
                .set("advice.rules.cpu-low.when.cpu", "< 99")
                .set("access.private-jobs", true)
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", SECRET)
                .roles(ServiceRole.API)
                .start();
        List<Run.Builder> runs = List.of(
                completed(1, T, T + 100)
                        .setJobName("a\u001b[2J\nb")
                        .setMemoryBytes(16000L << 20)
                        .setMemoryUsedBytes(8 * 1947276L << 10)
                        .setTotalCpuMicros(98_000_000L)
                        .setCpuEfficiency(98.0)
                        .setMemoryEfficiency(95.08)
                        .setTimeLimitText("UNLIMITED"),
                completed(2, T, T + 100).setState("REQUEUED"),
                completed(2, T + 100, T + 300),
                task(completed(11, T, T + 100), 10, 1),
                task(completed(12, T, T + 100).setState("FAILED"), 10, 2),
                pending(10, T)
                        .setArrayJobId(10L)
                        .setArrayTasks("3-5")
                        .setTimeLimitMinutes(null)
                        .setTimeLimitText("Partition_Limit")
                        .setDisplayId("10_[3-5]"),
                completed(20, T, T + 100).setHetJobId(20L).setHetJobOffset(0L).setDisplayId("20+0"),
                completed(21, T, T + 100).setHetJobId(20L).setHetJobOffset(1L).setDisplayId("20+1"),
                completed(30, T, T + 100),
                completed(30, T, T + 100).setCluster("other").setRunKey("other/30/" + T));
        runs.stream()
                .map(Run.Builder::build)
                .forEach(run -> weir.log().append(weir.topics().jobs(), run.getRunKey(), run));
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.cli("jobs", "-a", "-nDX", "-j", "1,2,10,20,30")
                                .stdout()
                                .lines()
                                .count()
                        == runs.size());
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void reportShowsSeffsFiguresAndTheSitesAdvice() {
        assertThat(weir.cli("report", "1").ok())
                .contains(
                        "a?[2J b",
                        "2026-03-02 12:00:00",
                        "98.00%",
                        "95.08%  14.86 GiB of 15.63 GiB",
                        "seff's formulas");

        var json = weir.cli("report", "1", "--json").json();
        assertThat(json.at("/seff/memory_percent").asDouble()).isEqualTo(95.08);
        assertThat(json.at("/seff/time_percent").isNull()).isTrue();
        assertThat(json.at("/jobstats").isNull()).isTrue();
        assertThat(json.at("/advice").findValuesAsText("name")).containsExactly("cpu-low");
    }

    @Test
    void anotherUsersJobIsNotEvenKnownToExist() {
        assertThat(weir.get("/api/v1/reports/1", "X-User", "alice", "X-Weir-Proxy-Secret", SECRET)
                        .status())
                .isEqualTo(200);
        assertThat(weir.get("/api/v1/reports/30", "X-User", "bob", "X-Weir-Proxy-Secret", SECRET)
                        .status())
                .isEqualTo(404);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2               | COMPLETED, attempt 2 of 2
            2 --attempt 1   | REQUEUED, attempt 1 of 2
            30;other        | Job 30 on other
            10_2            | Job 10_2 on
            10_4            | Time limit the partition's limit
            12              | Job 10_2 on
            10_4            | has not started
            10              | has 3 of 5 tasks still to end, and 1 failed
                    10              | --array=2
                    10              | Job 10_2 on lab failed
            20+1            | Job 20+1 on
            20              | Job 20+0 on
            20              | Job 20+1 on
            30 -M other     | Job 30 on other
            """)
    void idNamesTheRun(String arguments, String shown) {
        assertThat(weir.cli(("report " + arguments).split(" ")).ok()).contains(shown);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            99              | 1 | no job 99
            10_9            | 1 | no job 10_9
            2 --attempt 3   | 1 | 1 to 2
            1 --js1         | 1 | no prometheus.url
            2 --attempt 0   | 2 | the first is 1
            30              | 2 | choose a cluster with -M
            seven           | 2 | not a job id
            ../jobs         | 2 | not a job id
            1 --js1 --json  | 2 | not both
            """)
    void refusalNamesItsCause(String arguments, int exitCode, String cause) {
        var result = weir.cli(("report " + arguments).split(" "));

        assertThat(result.stderr()).contains(cause);
        assertThat(result.exitCode()).isEqualTo(exitCode);
        assertThat(result.stdout()).isEmpty();
    }
}
