package weir.deploy.standins.efficiency;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.deploy.standins.efficiency.IndexedSite.output;
import static weir.deploy.standins.efficiency.IndexedSite.reason;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableSetMultimap;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.text.Json;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Reason;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;
import weir.schemas.testing.Captures;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.index.IndexUpdate;
import weir.streams.views.index.SampleRuns;

class SeffStandInTest {
    private static final Answer NOT_FOUND = new Answer.Printed("", "Job not found.\n", 2);
    private static final long NOW = IndexedSite.CLOCK.instant().getEpochSecond();

    private IndexedSite site;
    private SeffStandIn seff;

    @BeforeEach
    void open(@TempDir Path directory) {
        site = new IndexedSite(directory, "lab");
        seff = new SeffStandIn(site.access);
    }

    @AfterEach
    void close() {
        site.close();
    }

    @Test
    void printsWhatTheSeffOfEachReleasePrinted() {
        JsonNode recorded = Json.read(Captures.text("slurm-22.05/seff.json"));
        assertThat(recorded).hasSize(9);
        for (JsonNode each : recorded) {
            Run run = store(each);
            for (var printed : each.path("printed").properties()) {
                site.version = printed.getKey() + ".1";
                var expected = Answer.of(printed.getValue().asText());
                for (String id : List.of(run.getDisplayId(), Long.toString(run.getJobId()))) {
                    assertThat(run.getComplete() ? site.ask(seff, id) : site.askAlone(seff, id))
                            .as("%s on %s", id, site.version)
                            .isEqualTo(expected);
                }
            }
        }
    }

    @Test
    void whatWeirDoesNotKnowExactlyIsHandedOver() {
        SampleRuns.put(
                site.index,
                ended(1),
                ended(2).setComplete(false),
                ended(3).setMemPerCpuMib(null),
                ended(4).setState("REQUEUED"),
                ended(5),
                SampleRuns.running(5, 300, 310));

        assertThat(output(site.ask(seff, "1"))).contains("State: COMPLETED (exit code 0)");
        assertThat(List.of("2", "3", "4", "5", "6", "1,2", "-d", "1_4000001"))
                .extracting(id -> reason(site.ask(seff, id)))
                .startsWith(Reason.BEHIND, Reason.FIELD, Reason.FIELD, Reason.FIELD, Reason.UNKNOWN_JOB)
                .endsWith(Reason.OPTION, Reason.OPTION, Reason.OPTION);
    }

    @Test
    void aloneItAnswersWithoutSlurmAndCallsNothingUnknownZero() {
        site.hasSlurm = false;
        SampleRuns.put(
                site.index, ended(1).setComplete(false).setState("FAILED").setExitCode(null));

        assertThat(site.askAlone(seff, "1")).isEqualTo(Answer.of("""
                Job ID: 1
                Cluster: lab
                User/Group: alice/alice
                State: FAILED
                Cores: 1
                CPU Utilized: unknown
                CPU Efficiency: unknown of 00:01:40 core-walltime
                Job Wall-clock time: 00:01:40
                Memory Utilized: unknown
                Memory Efficiency: unknown of 100.00 MB (100.00 MB/core)
                """));
        assertThat(site.askAlone(seff, "2")).isEqualTo(NOT_FOUND);
        assertThat(site.askAlone(seff, "$(id)")).isEqualTo(NOT_FOUND);
        assertThat(output(site.askAlone(seff))).startsWith("Usage: seff");
        site.caller = new Caller(false, false, "bob", 1002L, null);
        assertThat(site.askAlone(seff, "1")).isEqualTo(NOT_FOUND);
    }

    @Test
    void whileWeirIsBehindOnlyAHostWithoutSeffGetsItsViewAndIsToldSo() {
        site.freshness.fallBehind();
        SampleRuns.put(site.index, ended(1), SampleRuns.running(2, NOW - 60, NOW - 60));

        assertThat(reason(site.ask(seff, "1"))).isEqualTo(Reason.BEHIND);
        var running = (Answer.Printed) site.askAlone(seff, "2");
        assertThat(running.output()).contains("State: RUNNING\n", "Job Wall-clock time: 00:01:00");
        assertThat(running.errors()).isEqualTo("seff: this may be out of date, because the ledger is behind\n");
    }

    @Test
    void underPrivateDataAnotherUsersJobIsOneThatDoesNotExist() {
        site.privateData = "jobs,usage";
        SampleRuns.put(site.index, ended(1), SampleRuns.task(ended(3), 2, 0));

        for (String id : List.of("1", "2_0")) {
            for (String user : List.of("alice", "root", "daemon")) {
                site.caller = IndexedSite.user(user);
                assertThat(output(site.ask(seff, id))).contains("alice/alice");
            }
            site.caller = IndexedSite.user("bob");
            assertThat(site.ask(seff, id))
                    .isEqualTo(new Answer.HandedOver(Reason.UNKNOWN_JOB, "Weir knows no job " + id + " to show"));
            assertThat(site.askAlone(seff, id)).isEqualTo(NOT_FOUND);
            site.caller = Caller.EVERYONE;
            assertThat(reason(site.askAlone(seff, id))).isEqualTo(Reason.PRIVACY);
        }

        site.caller = IndexedSite.user("bob");
        site.caller
                .accounts()
                .put("lab", new AccountTree(Map.of("physics", "root"), ImmutableSetMultimap.of("bob", "physics")));
        assertThat(output(site.ask(seff, "1"))).contains("alice/alice");
    }

    private static Run.Builder ended(long id) {
        return SampleRuns.completed(id, 100, 200)
                .setComplete(true)
                .setGroupName("alice")
                .setMemPerCpuMib(100L)
                .setMemoryBytes(100L << 20);
    }

    private Run store(JsonNode recorded) {
        JsonNode job = recorded.path("job");
        JobState state = JobState.parse(job.path("State").asText()).orElseThrow();
        var allocated = Tres.parse(job.path("AllocTRES").asText());
        long elapsed = job.path("ElapsedRaw").asLong();
        long memory = Long.parseUnsignedLong(recorded.path("mem_req").asText());
        String id = job.path("JobID").asText();
        String[] parts = id.split("[_+]", -1);
        Run.Builder row = SampleRuns.pending(job.path("JobIDRaw").asLong(), 100)
                .setDisplayId(id)
                .setState(state.name())
                .setComplete(state.ended())
                .setGroupName("alice")
                .setExitCode((long) ExitStatus.parse(job.path("ExitCode").asText())
                        .orElseThrow()
                        .code())
                .setStartTime(allocated.cpus() == null ? null : NOW - elapsed)
                .setEndTime(state.ended() ? NOW : null)
                .setElapsedSeconds(elapsed)
                .setCpus(allocated.cpus())
                .setNodes(allocated.nodes())
                .setMemoryBytes(allocated.memoryBytes())
                .setReqTres(job.path("ReqTRES").asText())
                .setMemPerCpuMib(memory < 0 ? memory & Long.MAX_VALUE : null)
                .setMemPerNodeMib(memory < 0 ? null : memory)
                .setTotalCpuMicros(recorded.path("steps")
                        .valueStream()
                        .mapToLong(step -> SlurmTime.parseMicros(
                                        step.path("TotalCPU").asText())
                                .orElseThrow())
                        .sum());
        if (id.contains("_")) {
            SampleRuns.task(row, Long.parseLong(parts[0]), Long.parseLong(parts[1]));
        } else if (id.contains("+")) {
            row.setHetJobId(Long.valueOf(parts[0])).setHetJobOffset(Long.valueOf(parts[1]));
        }
        Run run = row.build();
        SampleRuns.put(site.index, List.of(run));
        int number = 0;
        for (JsonNode each : recorded.path("steps")) {
            Step step = SampleRuns.step(run, Integer.toString(number++))
                    .setTasks(each.path("NTasks").asLong())
                    .setMaxRssBytes(each.path("max").asLong())
                    .setTotalRssBytes(each.path("total").asLong())
                    .build();
            site.index.applySteps(
                    Map.of(run.getRunKey() + "/" + step.getStepId(), new IndexUpdate<>(step, 0)), Map.of());
        }
        return run;
    }
}
