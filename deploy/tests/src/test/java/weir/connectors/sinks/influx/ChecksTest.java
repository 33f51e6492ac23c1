package weir.connectors.sinks.influx;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.scheduler.RecordedSlurm;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;

class ChecksTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    @TempDir
    Path dir;

    @Test
    void endedRunGivesTigsTwoPoints() {
        Run run = run(7, details -> {});

        assertThat(JobChecks.efficiency(run).orElseThrow().toString())
                .matches("slurm_job_efficiency,account=physics,partition=gpu,user=alice cpu_efficiency=98.58,"
                        + "mem_efficiency=12.5,walltime_efficiency=25,core_time=1200,jobid=7 1798200150\\d{9}");
        assertThat(JobChecks.accounting(run).orElseThrow().toString())
                .matches("slurm_job_accounting_data,account=physics,partition=gpu,user=alice billing_seconds=600,"
                        + "cpu_seconds=600,gpu_a100_seconds=300,mem_seconds=307200,node_seconds=150,gpu_seconds=300"
                        + " 1798200150\\d{9}");
    }

    @Test
    void efficiencyLeavesOutWhatTigDoes() {
        List<Consumer<Run>> reasons = List.of(
                run -> run.setExitCode(1L),
                run -> run.setElapsedSeconds(0L),
                run -> run.setCpuEfficiency(101.0),
                run -> run.setMemoryEfficiency(140.0),
                run -> run.setComplete(false));

        assertThat(reasons).allSatisfy(reason -> {
            assertThat(JobChecks.efficiency(run(7, reason))).isEmpty();
            assertThat(JobChecks.accounting(run(7, reason))).isPresent();
        });
    }

    @Test
    void runThatNeverStartedOrIsNotIdentifiedGivesNoPoint() {
        assertThat(JobChecks.accounting(run(7, run -> run.setStartTime(null)))).isEmpty();
        assertThat(JobChecks.accounting(run(7, run -> run.setProvisional(true))))
                .isEmpty();
    }

    @Test
    void unknownFigureIsLeftOutAndNotZero() {
        Run run = run(7, details -> {
            details.setMemoryEfficiency(null);
            details.setTimeLimitMinutes(null);
        });

        assertThat(JobChecks.efficiency(run).orElseThrow().toString()).contains(" cpu_efficiency=98.58,core_time=");
    }

    @Test
    void runsThatEndInOneSecondHaveTheirOwnNanoseconds() {
        var stamps = LongStream.range(0, 3000)
                .mapToObj(i -> run(1 + i / 3 * 67_000, run -> run.setSubmitTime(100 + i % 3)))
                .map(run -> JobChecks.accounting(run).orElseThrow().toString().replaceAll(".* ", ""))
                .toList();

        assertThat(stamps).doesNotHaveDuplicates().allMatch(stamp -> stamp.startsWith("1798200150"));
    }

    @Test
    void recordedClusterGivesBothLayoutsOnTheMinute() throws Exception {
        var lines = RecordedSlurm.in(dir).poll(RecordedSlurm.TIME, MINUTE).samples().stream()
                .flatMap(sample -> SchedulerCheck.points(sample, MINUTE, true).stream())
                .map(point -> point.toString().replace(" 1798194780000000000", ""));

        assertThat(lines)
                .contains(
                        "slurm_jobsumdata,partition=all running_jobs=7,pending_jobs=13,total_jobs=21,max_jobs=10000,"
                                + "percent_of_max_jobs=0.21",
                        "slurm_jobsumdata,partition=gpu running_jobs=1,pending_jobs=0,total_jobs=1",
                        "slurm_jobsumdata,partition=all,type=running count=7",
                        "slurm_nodesumdata,partition=all nodes_busy=3,nodes_idle=0,nodes_offline=0,nodes_total=3",
                        "slurm_nodedata,partition=gpu,type=busy count=1",
                        "slurm_partition_node_state,partition=batch draining=1,mixed=2",
                        "slurm_userjobdata,partition=batch,type=pending,uname=carol,user=carol count=8");
    }

    @Test
    void laterPollOfTheSameStepClearsAUserWhoHasLeft() throws Exception {
        Sample queue = RecordedSlurm.in(dir).poll(RecordedSlurm.TIME, MINUTE).queue();
        var detail = new DetailCheck(Duration.ofMinutes(5));
        detail.points(queue);

        queue.setSampleTime(queue.getSampleTime() + 60);
        queue.getQueue().removeIf(group -> group.getUserName().equals("bob"));

        assertThat(detail.points(queue))
                .map(Point::toString)
                .contains(
                        "slurm_user_resource_data,partition=batch,username=bob cores_used=0,mem_used_mb=0,gpus_used=0,"
                                + "cores_pending=0,mem_pending=0,gpu_pending=0 1798194600000000000");
    }

    @Test
    void failedPollGivesNoPoint() throws Exception {
        var result = RecordedSlurm.in(dir).script("squeue", "exit 1").poll(RecordedSlurm.TIME, MINUTE);

        assertThat(SchedulerCheck.points(result.queue(), MINUTE, true)).isEmpty();
        assertThat(result.samples()).flatMap(new DetailCheck(MINUTE)::points).isEmpty();
    }

    private static Run run(long id, Consumer<Run> details) {
        Run run = Run.newBuilder()
                .setRunKey("lab/" + id + "/100")
                .setCluster("lab")
                .setJobId(id)
                .setDisplayId("" + id)
                .setState("COMPLETED")
                .setComplete(true)
                .setUserName("alice")
                .setAccount("physics")
                .setPartition("gpu")
                .setSubmitTime(100L)
                .setStartTime(1_798_200_000L)
                .setEndTime(1_798_200_150L)
                .setElapsedSeconds(150L)
                .setTimeLimitMinutes(10L)
                .setExitCode(0L)
                .setCpus(8L)
                .setReqTres("billing=4,cpu=4,gres/gpu:a100=2,mem=2G,node=1")
                .setCpuEfficiency(98.58)
                .setMemoryEfficiency(12.5)
                .build();
        details.accept(run);
        return run;
    }
}
