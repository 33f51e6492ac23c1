package weir.deploy.api.query;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.running;
import static weir.streams.views.index.SampleRuns.step;
import static weir.streams.views.index.SampleRuns.task;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.InputStream;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.runtime.log.KafkaCalls;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** {@code weir jobs} and its routes, over runs put straight into the topics. */
class JobsIT {
    private static final long NOW = Instant.parse("2026-03-10T12:00:00Z").getEpochSecond();
    private static final long TEN = NOW - 7200;
    private static final long LAST_YEAR = NOW - 300 * 86_400;

    private static TestWeir weir;

    @BeforeAll
    static void start() throws InterruptedException {
        weir = TestWeir.create()
                .clock(Clock.fixed(Instant.ofEpochSecond(NOW), ZoneOffset.UTC))
                .env("TZ", "UTC")
                .roles(ServiceRole.API)
                .start();
        keepRejectedRecords();
        Run paused = publish(completed(1, TEN, TEN + 100)
                .setJobName("a rather long name")
                .setState("CANCELLED")
                .setCancelledBy(1001L)
                .setSuspensions((TEN + 10) + "-" + (TEN + 30))
                .setSuspendedSeconds(20)
                .setElapsedSeconds(80L)
                .setAllocTres("cpu=1,mem=1.50G")
                .setCpuEfficiency(12.5)
                .setStatsCpuEfficiency(14.0));
        publish(step(paused, "batch")
                .setStepName("batch")
                .setState("COMPLETED")
                .setExitCode(0L)
                .setEndTime(TEN + 100)
                .setMaxRssBytes(3136L * 1024));
        publish(step(paused, "0").setStepName("sleep").setState("RUNNING").setStartTime(TEN + 20));
        publish(pending(2, TEN + 1)
                .setState("CANCELLED")
                .setEndTime(TEN + 5)
                .setUserName("bob")
                .setUid(1002L));
        publish(running(3, TEN + 2, TEN + 2)
                .setJobName("x\u001b[2J\u009b\r\ny|z")
                .setNodeList("c[1-4]"));
        publish(completed(5, LAST_YEAR, LAST_YEAR)
                .setState("FAILED")
                .setExitCode(143L)
                .setSlurmVersion("25.05.3"));
        publish(completed(6, LAST_YEAR, LAST_YEAR)
                .setState("FAILED")
                .setExitCode(143L)
                .setSlurmVersion("25.11"));
        publish(completed(4, NOW - 86_400, NOW - 86_000).setAccount("chemistry"));
        for (int task = 0; task < 700; task++) {
            publish(task(completed(1000 + task, LAST_YEAR, LAST_YEAR + 5), 1699, task));
        }
        catchUp();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void theDefaultIsSacctsTableOfToday() {
        assertThat(jobs("-a")).isEqualTo("""
                JobID           JobName  Partition    Account  AllocCPUS      State ExitCode\s
                ------------ ---------- ---------- ---------- ---------- ---------- --------\s
                1            a rather +        cpu    physics          1 CANCELLED+      0:0\s
                1.batch           batch               physics          1  COMPLETED      0:0\s
                1.0               sleep               physics          1  CANCELLED      0:0\s
                2                  job2        cpu    physics          0  CANCELLED      0:0\s
                3            x?[2J?  y+        cpu    physics          1    RUNNING      0:0\s
                """);
    }

    @Test
    void aStepTakesItsEndAndSuspensionsFromItsRun() {
        assertThat(jobs("-nPj1", "-o", "jobid,state,end,elapsedraw,suspended,maxrss,cpueff,seffcpu"))
                .isEqualTo("""
                1|CANCELLED by 1001|2026-03-10T10:01:40|80|00:00:20||14.00|12.50
                1.batch|COMPLETED|2026-03-10T10:01:40|80|00:00:20|3136K||
                1.0|CANCELLED|2026-03-10T10:01:40|70|00:00:10|||
                """);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            -j 2 -o start,nodelist,ncpus,elapsed => None|None assigned|0|00:00:00
            -j 3 -o end,elapsed => Unknown|01:59:58
            -j 5 -o exitcode => 15:0
            -j 6 -o exitcode => 143:0
            -j 1.batch -o jobid => 1.batch
            -Xj 1 -o alloctres --units=M => cpu=1,mem=1536M
            -j 1.batch -o maxrss --noconvert => 3211264
            -Xj 1 -o jobid -o user --delimiter ; => 1;alice
            -X -u bob -o jobid => 2
            -X --user=1002 -o jobid => 2
            -X -N c[3,9] -o jobid => 3
            -Xa -s r -o jobid => 3
            -Xa --start yesterday --end=today -o jobid => 4
            -Xa -S now-2days -A Chemistry -o jobid => 4
            -Xa -s S -S 10:00:15 -o jobid => 1
            -X -j 1699_5 -M lab -o jobid,jobidraw => 1699_5|1005
            """)
    void optionsSelectAndFormatAsInSacct(String options, String row) {
        assertThat(jobs(("-nP " + options).split(" ", -1))).isEqualTo(row + "\n");
    }

    @Test
    void timesAreReadAndWrittenInTheClientsZoneAndFormat() {
        var variables = Map.of("TZ", "Asia/Tokyo", "SLURM_TIME_FORMAT", "%d %b %R %z", "SACCT_FORMAT", "JobID,Start");

        var result =
                weir.cli(variables, InputStream.nullInputStream(), "jobs", "-aXnP", "-S", "19:00:00", "-E", "19:00:01");

        assertThat(result.ok()).isEqualTo("1|10 Mar 19:00 +0900\n");
    }

    @Test
    void noControlCharacterThatMovesTheCursorReachesTheTerminal() {
        assertThat(jobs("-nPj3", "-o", "JobName")).isEqualTo("x?[2J? \ny|z\n");
        assertThat(jobs("-j3", "--json")).doesNotContain("\u001b", "\u009b");
        assertThat(weir.cli("jobs", "-j3", "--json")
                        .json()
                        .at("/jobs/0/job_name")
                        .asText())
                .isEqualTo("x\u001b[2J\u009b\r\ny|z");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            --batch-script => --batch-script
            -B => -B
            -l -o JobID => -l and -o both choose the columns
            -o JobID,McsLabel => does not keep sacct's column McsLabel
            -o JobNane => unknown column "JobNane"; did you mean JobName?
            -o JobID%x => "JobID%x" is not a column
            -s DONE => "DONE" is not a job state
            -S lunchtime => "lunchtime" is not a time
            -S today -E yesterday => is after the end time
            -j 12x => "12x" is not a job id
            -j , => the list of jobs is empty
            -N c[1- => is not a host list
            """)
    void mistakesAreRefusedByName(String options, String message) {
        var result = weir.cli(("jobs " + options).split(" ", -1));

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stderr()).contains(message);
        assertThat(result.stdout()).isEmpty();
    }

    @Test
    void explainCountsOnStandardErrorAndLeavesTheAnswerAlone() {
        var result = weir.cli("jobs", "-a", "--explain");

        assertThat(result.ok()).isEqualTo(jobs("-a"));
        assertThat(result.stderr()).matches("examined 1?\\d\n");
    }

    @Test
    void pagesAddUpToTheWholeAnswer() {
        var ids = new ArrayList<String>();
        for (String after = ""; after != null; ) {
            JsonNode page =
                    weir.get("/api/v1/jobs/1699?limit=300&after=" + after).json();
            page.get("jobs").forEach(run -> ids.add(run.get("display_id").asText()));
            after = page.get("next").textValue();
        }

        assertThat(ids)
                .hasSize(700)
                .isEqualTo(jobs("-nPj1699", "-oJobID").lines().toList());
    }

    @Test
    void routesRefuseUnknownJobsAndParameters() {
        assertThat(weir.get("/api/v1/jobs/999999").status()).isEqualTo(404);
        assertThat(weir.get("/api/v1/jobs?user=bob").json().get("error").asText())
                .contains("did you mean users?");
        assertThat(weir.get("/api/v1/jobs?after=zz").status()).isEqualTo(400);
    }

    @Test
    void theDescriptionListsEveryFieldAndParameter() {
        JsonNode api = weir.get("/api/v1/openapi.json").json();
        JsonNode run = weir.get("/api/v1/jobs/1").json().at("/jobs/0");

        assertThat(api.at("/components/schemas/Run/properties").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(run::fieldNames);
        assertThat(api.at("/components/schemas/Step/properties").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(run.at("/steps/0")::fieldNames);
        assertThat(api.get("paths").get("/api/v1/jobs").at("/get/parameters").findValuesAsText("name"))
                .containsExactlyInAnyOrderElementsOf(JobRoutes.PARAMETERS);
    }

    @Test
    void theIndexFollowsTombstonesPassesOverRubbishAndSurvivesARestart() throws InterruptedException {
        Run provisional = publish(running(50, LAST_YEAR, LAST_YEAR)
                .setRunKey("lab/50/~" + LAST_YEAR)
                .setProvisional(true));
        weir.log().append(weir.topics().jobs(), "not a key", provisional);
        catchUp();
        assertThat(jobs("-nPDj50", "-oState")).isEqualTo("RUNNING\n");
        weir.log().flush();
        assertThat(weir.read(weir.topics().rejected()))
                .singleElement()
                .satisfies(entry -> assertThat(entry.value().getReason()).contains("not a key"));
        weir.log().append(weir.topics().jobs(), provisional.getRunKey(), null);
        publish(completed(50, LAST_YEAR, LAST_YEAR + 1));
        weir.log().flush();

        weir.stop();
        weir.start();

        assertThat(jobs("-nPDj50", "-oState")).isEqualTo("COMPLETED\n");
    }

    private static String jobs(String... options) {
        var words = new ArrayList<>(List.of("jobs"));
        words.addAll(List.of(options));
        return weir.cli(words.toArray(String[]::new)).ok();
    }

    /** They bear the time of this test's clock, so the broker would delete them as old at its next check. */
    private static void keepRejectedRecords() {
        var topic = new ConfigResource(
                ConfigResource.Type.TOPIC, weir.topics().rejected().name());
        var forEver = new AlterConfigOp(new ConfigEntry("retention.ms", "-1"), AlterConfigOp.OpType.SET);
        KafkaCalls.untilAnswered(() -> weir.log()
                .admin()
                .incrementalAlterConfigs(Map.of(topic, List.of(forEver)))
                .all());
    }

    private static Run publish(Run.Builder builder) {
        Run run = builder.build();
        weir.log().append(weir.topics().jobs(), run.getRunKey(), run);
        return run;
    }

    private static void publish(Step.Builder step) {
        weir.log().append(weir.topics().steps(), RunKey.step(step.getRunKey(), step.getStepId()), step.build());
    }

    private static void catchUp() throws InterruptedException {
        weir.log().flush();
        assertThat(weir.service().index().orElseThrow().awaitCaughtUp(TestWeir.PATIENCE))
                .isTrue();
    }
}
