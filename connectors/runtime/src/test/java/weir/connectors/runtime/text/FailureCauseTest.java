package weir.connectors.runtime.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.avro.Run;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.Size;

class FailureCauseTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        FAILED        | 127:0 |     |               |       | exit_code     | failed with exit code 127 (command not found) | could not find a command
        FAILED        | 126:0 |     |               |       | exit_code     | failed with exit code 126 (not executable)    | permissions
        FAILED        | 3:0   |     |               |       | exit_code     | failed with exit code 3                       | program's own
        FAILED        | 139:0 |     |               |       | signal        | failed with exit code 139 (SIGSEGV)           | segmentation fault
        FAILED        | 0:11  |     |               |       | signal        | failed on signal 11 (SIGSEGV)                 | segmentation fault
        FAILED        | 11:0  |     | CANCELLED     | 0:11  | signal        | failed with exit code 139 (SIGSEGV)           | segmentation fault
        FAILED        | 139:0 |     | FAILED        | 11:0  | signal        | failed with exit code 139 (SIGSEGV)           | segmentation fault
        FAILED        | 11:0  |     |               |       | exit_code     | failed with exit code 11                      | also shows 139
        FAILED        | 0:40  |     |               |       | signal        | failed on signal 40                           | A signal
        FAILED        | 0:53  |     |               |       | launch        | could not open its output file                | directory must exist
        FAILED        | 0:54  |     |               |       | launch        | could not be launched                         | prolog failed
        FAILED        | 0:0   |     |               |       | unknown       | failed                                        | no exit code
        FAILED        | 1:0   |     | FAILED        | 127:0 | exit_code     | failed with exit code 1                       | step 0 on c2 failed with exit code 127
        FAILED        | 0:9   | 782 |               |       | out_of_memory | ran out of memory                             | was measured at 782.00 MiB
        FAILED        | 9:0   | 120 |               |       | out_of_memory | ran out of memory                             | more memory than
        FAILED        | 137:0 | 97  |               |       | out_of_memory | probably ran out of memory                    | nearly all
        FAILED        | 137:0 | 12  |               |       | signal        | failed with exit code 137 (SIGKILL)           | killed outright
        FAILED        | 1:0   | 140 |               |       | exit_code     | failed with exit code 1                       | reported an error
        FAILED        | 1:0   | 40  | OUT_OF_MEMORY | 0:125 | out_of_memory | ran out of memory                             | between two measurements
        OUT_OF_MEMORY | 0:125 |     |               |       | out_of_memory | ran out of memory                             | more memory than
        CANCELLED     | 0:0   | 130 | CANCELLED     | 0:9   | out_of_memory | ran out of memory                             | more memory than
        CANCELLED     | 0:0   | 130 | CANCELLED     | 0:15  | cancelled     | was cancelled                                 | does not know who
        COMPLETED     | 0:0   |     | FAILED        | 9:0   | failed_step   | completed, but step 0 failed with exit code 9 | exited with 0
        COMPLETED     | 0:0   |     | OUT_OF_MEMORY | 0:9   | out_of_memory | completed, but step 0 ran out of memory       | exited with 0
        COMPLETED     | 0:0   |     | CANCELLED     | 0:15  | stopped_step  | completed, but step 0 was stopped             | must end with wait
        TIMEOUT       | 0:0   |     | CANCELLED     | 0:15  | time_limit    | timed out                                     | limit of 1 h 30 min
        TIMEOUT       | 0:0   |     | OUT_OF_MEMORY | 0:125 | time_limit    | timed out                                     | step 0 on c2 ran out of memory
        NODE_FAIL     | 1:0   |     |               |       | node_failure  | was stopped by a node failure                 | One of its nodes went down
        BOOT_FAIL     | 0:0   |     |               |       | node_failure  | failed because a node did not boot            | did not come up
        PREEMPTED     | 0:0   |     |               |       | preempted     | was preempted                                 | higher priority
        DEADLINE      | 1:0   |     |               |       | deadline      | missed its deadline                           | --deadline
        """)
    void namesTheCause(
            String state,
            String exit,
            Double memoryPercent,
            String stepState,
            String stepExit,
            String kind,
            String title,
            String words) {
        var status = ExitStatus.parse(exit).orElseThrow();
        var run = run(state).setExitCode((long) status.code()).setExitSignal((long) status.signal());
        if (memoryPercent != null) {
            run.setMemoryEfficiency(memoryPercent)
                    .setMemoryBytes(100 * Size.MIB)
                    .setMemoryUsedBytes(memoryPercent.longValue() * Size.MIB);
        }
        if (stepState != null) {
            boolean stopped = stepExit.equals("0:15") || (stepExit.equals("0:9") && stepState.equals("CANCELLED"));
            run.setFailedStepId("0")
                    .setFailedStepState(stepState)
                    .setFailedStepExit(stepExit)
                    .setFailedStepNodes("c2")
                    .setFailedStepCount(stopped ? 0 : 1);
        }

        FailureCause cause = FailureCause.of(run.build()).orElseThrow();

        assertThat(cause.kind().word()).isEqualTo(kind);
        assertThat(cause.title()).isEqualTo(title);
        assertThat(cause.text()).contains(words);
    }

    @Test
    void runThatWentWellOrHasNotEndedHasNoCause() {
        for (String state : List.of("COMPLETED", "RUNNING", "PENDING", "COMPLETING", "REQUEUED", "RESIZING")) {
            assertThat(FailureCause.of(run(state).setMemoryEfficiency(150.0).build()))
                    .as(state)
                    .isEmpty();
        }
    }

    @Test
    void runStoredWithoutItsStepStillShowsThatOneFailed() {
        assertThat(FailureCause.of(run("COMPLETED").setDerivedExitCode("9:0").build())
                        .map(FailureCause::title))
                .contains("completed, but a step failed with exit code 9");
    }

    @Test
    void nodeFailureNamesTheNodeWhereSlurmDoes() {
        assertThat(FailureCause.of(run("NODE_FAIL").setFailedNode("c2").build()).map(FailureCause::nodes))
                .contains("c2");
    }

    private static Run.Builder run(String state) {
        return Run.newBuilder()
                .setRunKey("lab/7/1000")
                .setCluster("lab")
                .setJobId(7)
                .setDisplayId("7")
                .setState(state)
                .setStartTime(1000L)
                .setElapsedSeconds(60L)
                .setNodeList("c[1-2]")
                .setNodes(2L)
                .setTimeLimitMinutes(90L);
    }
}
