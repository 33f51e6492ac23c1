package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.SacctAccounting;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Step;
import weir.streams.views.cluster.NodeTotals;

/** A real Slurm that tracks no GPUs, keeps its nodes private and limits queries, asked by a user who is no operator. */
class StrictSiteIT {
    private static Lab lab;
    private static Path asAlice;
    private static long job;
    private static long end;

    @BeforeAll
    static void start() throws IOException {
        lab = Lab.create()
                .conf("PrivateData=nodes,partitions", "AccountingStorageTRES=cpu")
                .start();
        lab.stopDaemon("slurmdbd");
        Files.writeString(
                lab.dir().resolve("etc/slurmdbd.conf"), "MaxQueryTimeRange=02:00:00\n", StandardOpenOption.APPEND);
        lab.startDaemon("slurmdbd");
        asAlice = Files.createDirectory(lab.dir().resolve("as-alice"));
        var scripts = new CannedSlurm(asAlice);
        for (String name : List.of("sacct", "sinfo", "scontrol", "squeue", "sdiag")) {
            scripts.script(
                    name, "exec setpriv --reuid alice --regid alice --init-groups " + lab.program(name) + " \"$@\"");
        }
        job = lab.sbatch("alice", "--wrap", "srun true; sleep 2; srun true");
        String[] endOfJob = {"env", "SLURM_TIME_FORMAT=%s", "sacct", "-nPX", "-j", String.valueOf(job), "-o", "End"};
        end = Long.parseLong(await().atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofMillis(300))
                .until(() -> lab.attempt("root", endOfJob).out().strip(), text -> text.matches("\\d+")));
    }

    @AfterAll
    static void stop() {
        lab.close();
    }

    @Test
    void aWindowThatBeginsAfterAStepStillGivesThatStep() throws Exception {

        assertThat(lab.run("sacct", "-nP", "-j", String.valueOf(job), "-S", "uts" + end, "-o", "JobID"))
                .as("sacct itself hides it")
                .doesNotContain(job + ".0");
        var page = new ArrayList<JobWithSteps>();

        try (var source = sacct(Clock.offset(Clock.systemUTC(), Duration.ofSeconds(1)))) {
            source.history(Lab.CLUSTER, end, Map.of("time", String.valueOf(end)), page::add);
            page.addAll(source.lookUp(Lab.CLUSTER, List.of(new Lookup(Lab.CLUSTER, job, false, end))));
        }

        assertThat(page)
                .filteredOn(row -> row.jobId() == job)
                .hasSize(2)
                .allSatisfy(row -> assertThat(row.row().getSteps())
                        .extracting(Step::getStepId)
                        .contains("0", "1"));
    }

    @Test
    void aBackfillNarrowsItsWindowToWhatSlurmdbdAllows() throws Exception {
        assertThat(lab.attempt("alice", "sacct", "-S", "now-3hours").err()).contains("Too wide");
        long since = Instant.now().minus(Duration.ofHours(6)).getEpochSecond();
        var rows = new ArrayList<JobWithSteps>();

        try (var source = sacct(Clock.systemUTC())) {
            var progress = source.history(Lab.CLUSTER, since, Map.of(), rows::add);
            while (!progress.done()) {
                progress = source.history(Lab.CLUSTER, since, progress.mark(), rows::add);
            }
        }

        assertThat(rows).extracting(JobWithSteps::jobId).contains(job);
    }

    @Test
    void aPollThatPrivateDataRefusesSaysHowToMendIt() throws Exception {
        assertThat(new CannedSlurm(asAlice)
                        .poll(Instant.now(), TestWeir.PATIENCE)
                        .nodes()
                        .getFailure())
                .contains("adminlevel=operator");
    }

    @Test
    void nodesTellOfTheGpusThatJobsDoNot() throws Exception {
        long holder = lab.sbatch("alice", "-p", "gpu", "--gres=gpu:3", "--wrap", "sleep 600");
        lab.awaitState(holder, "RUNNING");

        var poll = new CannedSlurm(lab.program("squeue").getParent()).poll(Instant.now(), TestWeir.PATIENCE);

        assertThat(NodeTotals.of(poll.nodes()).allocatedGpus()).isEqualTo(3);
        assertThat(NodeTotals.of(poll.nodes()).sum(NodeStatus::getGpus)).isEqualTo(8);
        assertThat(poll.queue().getGpusUntracked()).isTrue();
    }

    private static SacctAccounting sacct(Clock clock) {
        return new SacctAccounting(
                new SacctAccounting.Settings(asAlice.resolve("sacct").toString(), TestWeir.PATIENCE, null), clock);
    }
}
