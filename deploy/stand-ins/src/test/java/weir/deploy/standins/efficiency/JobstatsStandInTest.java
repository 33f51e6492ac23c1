package weir.deploy.standins.efficiency;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.deploy.standins.efficiency.IndexedSite.output;
import static weir.deploy.standins.efficiency.IndexedSite.reason;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.text.Json;
import weir.deploy.api.report.Reports;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Reason;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;
import weir.schemas.testing.Captures;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.report.AdviceRules;
import weir.streams.views.report.Reporter;

class JobstatsStandInTest {
    private static final JsonNode JOBS = Json.read(Captures.text("jobstats/jobs.json"));
    private static final JsonNode STORED = Json.read(Captures.text("jobstats/expected.json"));
    private static final JsonNode PRINTED = Json.read(Captures.text("jobstats/printed.json"));

    private IndexedSite site;
    private JobstatsStandIn jobstats;

    @BeforeEach
    void open(@TempDir Path directory) {
        site = new IndexedSite(directory, "alpha");
        var reporter = new Reporter(AdviceRules.of(Map.of()), Set.of("mig02"));
        jobstats = new JobstatsStandIn(site.access, new Reports(reporter, null, IndexedSite.CLOCK));
    }

    @AfterEach
    void close() {
        jobstats.close();
        site.close();
    }

    @Test
    void printsWhatJobstatsPrintedApartFromTheNotes() {
        assertThat(PRINTED).hasSize(12);
        for (var printed : PRINTED.properties()) {
            Run run = store(recorded(printed.getKey()));
            String id = run.getDisplayId();
            String report = printed.getValue().path("report").asText();

            String own = output(site.askAlone(jobstats, id));
            assertThat(own.replaceAll("(?s) +Notes +\n.*", "\n")).isEqualTo(report);
            assertThat(jobstats.comparable(own + own)).isEqualTo(jobstats.comparable(report + report));
            assertThat(site.askAlone(jobstats, "-j", id))
                    .isEqualTo(Answer.of(printed.getValue().path("json").asText()));
            assertThat(jobstats.comparable(output(site.askAlone(jobstats, id, "--base"))))
                    .isEqualTo(jobstats.comparable(run.getStatsSummary().substring(4) + "\n"))
                    .contains("total_time");
            assertThat(site.ask(jobstats, id) instanceof Answer.Printed)
                    .as("answered beside the real one: %s", printed.getKey())
                    .isEqualTo(!run.getState().equals("REQUEUED"));
        }
    }

    @Test
    void theNotesAreWeirsAdviceAndSeveralJobsFollowEachOther() {
        store(recorded("cpu-one-node"));
        store(recorded("array-task"));

        assertThat(output(site.ask(jobstats, "1010_3")))
                .containsPattern("Notes +\n={80}\n  \\* \\w")
                .contains("\n      #SBATCH --");
        assertThat(output(site.ask(jobstats, "-n", "-c", "alpha", "1001", "1010_3")))
                .isEqualTo(output(site.ask(jobstats, "1001")) + output(site.ask(jobstats, "1010_3")));
    }

    @Test
    void aJobWithoutSamplesIsShortOrNoneAndItsReportIsSeffs() {
        store(recorded("cpu-one-node").setStatsSummary(JobSummary.SHORT));
        store(recorded("cpu-multi-node").setStatsSummary(JobSummary.NONE));
        store(recorded("gpu-one").setStatsSummary(null));

        assertThat(site.ask(jobstats, "-b", "1001", "1002")).isEqualTo(Answer.of("Short\nNone\n"));
        assertThat(site.ask(jobstats, "-j", "1001"))
                .isEqualTo(Answer.of("{\n    \"gpus\": 0,\n    \"nodes\": {},\n    \"total_time\": 3000\n}\n"));
        assertThat(reason(site.ask(jobstats, "1001"))).isEqualTo(Reason.FIELD);
        var alone = (Answer.Printed) site.askAlone(jobstats, "1001");
        assertThat(alone.output()).startsWith("Job ID: 1001\n").contains("CPU Efficiency");
        assertThat(alone.errors()).contains("too short");
        assertThat(alone.exitCode()).isEqualTo(1);
        // Statistics that have not come are not a job without any.
        assertThat(site.askAlone(jobstats, "-b", "1003"))
                .extracting("output", "exitCode")
                .containsExactly("", 1);
    }

    @Test
    void aMissingFigureOrAnOddNameGoesToTheRealCommandAndAloneIsShownAsItIs() {
        var node = new NodeSummary(Map.of(Measure.CPUS, BigDecimal.TEN), Map.of());
        store(recorded("gpu-one")
                .setStatsSummary(new JobSummary(2604, 1L, new TreeMap<>(Map.of("g001", node))).encode()));
        store(recorded("cpu-one-node").setJobName("a\u001b[2J\nb %s"));

        assertThat(reason(site.ask(jobstats, "1003"))).isEqualTo(Reason.FIELD);
        assertThat(output(site.askAlone(jobstats, "1003")))
                .contains("unknown]", "g001: unknown\n", "g001 (GPU #): unknown\n")
                .doesNotContain("0%", "not used");
        assertThat(reason(site.ask(jobstats, "1001"))).isEqualTo(Reason.FIELD);
        assertThat(output(site.askAlone(jobstats, "1001"))).contains("Job Name: a?[2J b %s\n");
    }

    @Test
    void otherOptionsAndColoursAreLeftToTheRealCommand() {
        store(recorded("cpu-one-node"));

        for (String line : List.of("-f 1001", "-B 1001", "-h", "-x 1001", "1001 -j 1001", "1001.batch")) {
            assertThat(reason(site.ask(jobstats, line.split(" ")))).as(line).isEqualTo(Reason.OPTION);
        }
        assertThat(reason(site.ask(jobstats, "-cbeta", "1001"))).isEqualTo(Reason.CLUSTER);
        assertThat(site.askAlone(jobstats, "-x")).extracting("exitCode").isEqualTo(2);
        assertThat(site.askAlone(jobstats, "-cbeta", "1001"))
                .extracting("exitCode")
                .isEqualTo(1);
        site.atTerminal = true;
        assertThat(reason(site.ask(jobstats, "1001"))).isEqualTo(Reason.TERMINAL);
        assertThat(site.askAlone(jobstats, "-f", "1001")).isEqualTo(site.ask(jobstats, "-n", "1001"));
    }

    @Test
    void underPrivateDataAnotherUsersJobIsOneThatDoesNotExist() {
        site.privateData = "jobs";
        List<Answer> before = everyAnswer();
        store(recorded("cpu-one-node"));

        assertThat(everyAnswer()).isEqualTo(before);
        site.caller = IndexedSite.user("ada");
        assertThat(everyAnswer()).extracting("exitCode").containsOnly(0);
    }

    private List<Answer> everyAnswer() {
        return List.of("-n", "-j", "-b").stream()
                .flatMap(option ->
                        List.of(site.ask(jobstats, option, "1001"), site.askAlone(jobstats, option, "1001")).stream())
                .toList();
    }

    private Run store(Run.Builder row) {
        Run run = row.build();
        SampleRuns.put(site.index, List.of(run));
        return run;
    }

    private static Run.Builder recorded(String name) {
        JsonNode job = JOBS.valueStream()
                .filter(each -> each.path("case").asText().equals(name))
                .findFirst()
                .orElseThrow();
        JsonNode row = job.path("sacct");
        long id = row.path("JobIDRaw").asLong();
        long start = row.path("Start").asLong();
        Run.Builder run = SampleRuns.completed(id, start, row.path("End").asLong())
                .setRunKey(new RunKey("alpha", id, start, false).toString())
                .setCluster("alpha")
                .setComplete(true)
                .setState(
                        JobState.parse(row.path("State").asText()).orElseThrow().name())
                .setUserName(row.path("User").asText())
                .setAccount(row.path("Account").asText())
                .setJobName(row.path("JobName").asText())
                .setNodeList(null)
                .setNodes(row.path("NNodes").asLong())
                .setCpus(row.path("NCPUS").asLong())
                .setAllocTres(row.path("AllocTRES").asText())
                .setReqMem(row.path("ReqMem").asText())
                .setQos(row.path("QOS").asText())
                .setPartition(row.path("Partition").asText())
                .setTimeLimitMinutes(row.path("TimelimitRaw").asLong())
                .setStatsSummary(STORED.path(name).path("admin_comment").asText());
        String[] task = job.path("job_id").asText().split("_", -1);
        return task.length == 1 ? run : SampleRuns.task(run, Long.parseLong(task[0]), Long.parseLong(task[1]));
    }
}
