package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.tuple;
import static weir.connectors.slurm.scheduler.SchedulerOutput.reader;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.avro.NodeLoad;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.QueueGroup;
import weir.schemas.avro.RpcCount;
import weir.schemas.avro.Sample;
import weir.schemas.serde.StateSerde;
import weir.schemas.testing.Captures;
import weir.streams.views.cluster.NodeTotals;
import weir.streams.views.cluster.QueueTotals;
import weir.streams.views.cluster.Samples;

class SchedulerPollTest {
    private static final Duration PATIENT = Duration.ofMinutes(2);

    @TempDir
    Path dir;

    @Test
    void recordedClusterOf2511IsCountedAsItsOwnListingsShowIt() throws Exception {
        var result = RecordedSlurm.in(dir).poll(RecordedSlurm.TIME, PATIENT);

        var queue = new QueueTotals(result.queue().getQueue());
        assertThat(List.of(
                        queue.jobs(),
                        queue.pending().jobs(),
                        queue.running().jobs(),
                        queue.pending().tasks()))
                .containsExactly(21L, 13L, 7L, 14L);
        assertThat(queue.pending().by(QueueGroup::getReason).entrySet())
                .extracting(Map.Entry::getKey, reason -> reason.getValue().jobs())
                .containsExactly(
                        tuple("BeginTime", 1L),
                        tuple("Dependency", 1L),
                        tuple("JobArrayTaskLimit", 1L),
                        tuple("Priority", 8L),
                        tuple("Resources", 2L));
        assertThat(result.nodes().getNodes())
                .extracting("node", "partitions", "state", "fullState", "activity", "allocatedCpus", "gpus")
                .containsExactly(
                        tuple("n1", "batch", "mixed", "MIXED", "busy", 5L, 0L),
                        tuple("n2", "batch,gpu", "mixed", "MIXED", "busy", 4L, 2L),
                        tuple("n3", "batch", "draining", "MIXED+DRAIN+PLANNED", "busy", 2L, 0L));
        assertThat(result.nodes().getNodes().get(2).getReason()).startsWith("disk check: \"sdb\" | slow");
        assertThat(NodeTotals.of(result.nodes()).load(NodeLoad::getCpus)).isEqualTo(5 + 4 + 2);
        assertThat(result.scheduler().getFigures())
                .containsEntry("last_cycle_time", 1200L)
                .containsEntry("last_cycle_backfill", 78_457L)
                .containsEntry("last_queue_length", 12L)
                .containsEntry("last_queue_length_backfill", 22L)
                .doesNotContainKey("cycles_per_minute")
                .hasSize(31);
    }

    @Test
    void sdiagOf2205AndOfAnOutageIsRead() throws IOException {
        assertThat(Sdiag.parse(reader(Captures.text("slurm-22.05/cli/sdiag.txt")))
                        .figures())
                .containsEntry("cycles_per_minute", 5L)
                .hasSize(32);
        assertThat(Sdiag.parse(reader(Captures.text("slurm-25.11/outage/sdiag-during.txt")))
                        .figures())
                .hasEntrySatisfying(
                        "dbd_agent_queue_size", size -> assertThat(size).isPositive());
    }

    @Test
    void commandThatFailsSpoilsOnlyItsOwnSample() throws Exception {
        var result = RecordedSlurm.in(dir)
                .script("squeue", "echo 'slurm_load_jobs error: Unable to contact slurm controller' >&2; exit 1")
                .poll(RecordedSlurm.TIME, PATIENT);

        assertThat(result.queue().getFailure())
                .isEqualTo("squeue ended with status 1: slurm_load_jobs error: Unable to contact slurm controller");
        assertThat(result.jobs()).isEmpty();
        assertThat(result.nodes().getNodes()).hasSize(3);
        assertThat(result.nodes().getLoadsKnown()).isFalse();
        assertThat(result.scheduler().getFailure()).isNull();
    }

    @Test
    void commandThatHangsIsKilled() throws Exception {
        CannedSlurm.in(dir, "demo").script("sdiag", "exec sleep 600");
        var commands = new SlurmCommands(Optional.of(dir), Duration.ofMillis(200));

        assertThatIOException()
                .isThrownBy(() -> commands.run("sdiag", List.of(), Sdiag::parse))
                .withMessage("sdiag gave no answer within 0.2 s");
    }

    @Test
    void outputThatMakesNoSenseIsAFailureAndNotAnEmptyCluster() throws Exception {
        var result = RecordedSlurm.in(dir)
                .prints("squeue", "Usage: squeue\n")
                .showsNodes("NodeName=n1 CPUTot=8\n")
                .prints("sdiag", "")
                .poll(RecordedSlurm.TIME, PATIENT);

        assertThat(result.samples())
                .extracting(Sample::getFailure)
                .containsExactly(
                        "squeue printed a line that Weir cannot read: Usage: squeue",
                        "scontrol show nodes gave no State for n1",
                        "sdiag printed none of its usual figures");
    }

    @Test
    void jobsThatSqueueShowsByAFlagCountInTheirBaseState() throws Exception {
        String lines = Stream.of("REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD", "EXPEDITING")
                .map(state -> "1|N/A|" + state + "|batch|bob|5|N/A|N/A|cpu=1||JobHeldUser|a|\n")
                .collect(joining());
        var result = RecordedSlurm.in(dir)
                .prints("squeue", lines + "2|N/A|CONFIGURING|batch|bob|5|5|6|cpu=3|n1|None|a|\n")
                .poll(RecordedSlurm.TIME, PATIENT);

        assertThat(result.queue().getQueue())
                .extracting(QueueGroup::getState, QueueGroup::getReason, QueueGroup::getJobs)
                .containsExactly(tuple("PENDING", "JobHeldUser", 4L), tuple("RUNNING", null, 1L));
        assertThat(result.nodes().getLoads())
                .extracting(NodeLoad::getNode, NodeLoad::getCpus)
                .containsExactly(tuple("n1", 3.0));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "gpu:a100:4(S:0-1),gpu:v100:2(S:0,1),shard:8; 6",
                "gpu:3; 3",
                "gpu:2080:4; 4",
                "gpu:1g.5gb:7,gpumem:no_consume:40G; 7",
                "(null); 0"
            })
    void gpusThatAccountingDoesNotTrackAreCountedFromGres(String gres, long gpus) throws IOException {
        String node = "NodeName=g CPUAlloc=0 CPUTot=1\n Gres=" + gres + "\n RealMemory=1 AllocMem=0\n State=DOWN*\n";

        assertThat(ShowNodes.parse(reader(node), Map.of()))
                .extracting(NodeStatus::getGpus, NodeStatus::getActivity)
                .containsExactly(tuple(gpus, "offline"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "ReqNodeNotAvail, UnavailableNodes:c[1-2]; ReqNodeNotAvail",
                "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions; ReqNodeNotAvail",
                "launch failed requeued held; launch_failed_requeued_held"
            })
    void reasonBecomesOneWord(String reason, String word) {
        assertThat(QueueSummary.word(reason)).isEqualTo(word);
    }

    @Test
    void largeSnapshotIsSplitUnderKafkasLimitAndJoinedOnlyWhenWhole() throws Exception {
        Sample whole = RecordedSlurm.in(dir).poll(RecordedSlurm.TIME, PATIENT).nodes();
        var nodes = new ArrayList<NodeStatus>();
        for (int i = 0; i < 5000; i++) {
            nodes.add(new NodeStatus(
                    "n" + i, "a", "down", "DOWN", "offline", 1L, 0L, 1L, 0L, 0L, "語".repeat(200), null, false));
        }
        whole.setNodes(nodes);

        List<Sample> parts = Samples.split(whole);

        assertThat(parts)
                .hasSizeGreaterThan(3)
                .allSatisfy(part -> assertThat(StateSerde.of(Sample.class).encode(part).length)
                        .isLessThan(600_000));
        var joiner = new Samples();
        assertThat(parts.stream().skip(1).flatMap(part -> joiner.join(part).stream()))
                .isEmpty();
        assertThat(parts.stream().flatMap(part -> joiner.join(part).stream())).containsExactly(whole);
    }

    @Test
    void sdiagGivesTheRpcsOfEachTypeAndUser() throws IOException {
        for (String capture : List.of("slurm-22.05/cli/sdiag.txt", "slurm-25.11/outage/sdiag-during.txt")) {
            String text = Captures.text(capture);
            List<RpcCount> rpcs = Sdiag.parse(reader(text)).rpcs();

            assertThat(rpcs).hasSize((int)
                    text.lines().filter(line -> line.contains(" ave_time:")).count());
            Map<String, Long> totals = rpcs.stream()
                    .collect(Collectors.groupingBy(RpcCount::getKind, Collectors.summingLong(RpcCount::getCount)));
            assertThat(totals.get(Samples.RPC_USER)).isPositive().isEqualTo(totals.get(Samples.RPC_TYPE));
            assertThat(rpcs).extracting(RpcCount::getName).contains("root", "REQUEST_SUBMIT_BATCH_JOB");
        }
    }
}
