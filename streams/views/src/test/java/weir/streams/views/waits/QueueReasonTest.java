package weir.streams.views.waits;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.slurm.PendingReason;

class QueueReasonTest {
    @Test
    void everyReasonOfEveryReleaseIsExplained() {
        QueueReason unexplained = QueueReason.of("SomethingNew");
        for (String release : List.of("22.05", "24.11", "26.05")) {
            assertThat(IntStream.range(0, 300)
                            .mapToObj(number -> PendingReason.name(number, release))
                            .filter(Objects::nonNull))
                    .hasSizeGreaterThan(200)
                    .filteredOn(name -> QueueReason.of(name).equals(unexplained))
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Priority                                    | TURN    | higher priority
        QOSMaxGRESPerUser                           | PASSING | Its owner's jobs together are at the limit that its QOS sets on GPUs
        AssocMaxJobsLimit                           | PASSING | its account sets on running jobs
        AssocGrpCPURunMinutesLimit                  | PASSING | CPUs times the time that running jobs have left
        AssocGrpBillingMinutes                      | BLOCKED | budget of its account for the use of billing units
        QOSMaxWallDurationPerJobLimit               | BLOCKED | run time is above what its QOS allows one job
        QOSMinGRES                                  | BLOCKED | below the least
        ReqNodeNotAvail, Reserved for maintenance   | PASSING | maintenance reservation
        ReqNodeNotAvail, UnavailableNodes:c[1-2]    | PASSING | down, drained
        Nodes_required_for_job_are_DOWN,_DRAINED    | PASSING | down, drained
        launch failed requeued held                 | BLOCKED | could not launch
        job requeued in held state                  | BLOCKED | requeued and held
        Reservation gpu_week was deleted            | BLOCKED | reservation has ended
        JobArrayTaskLimit                           | LATER   | as many tasks as
        """)
    void reasonSaysWhatHoldsTheJobBack(String reason, QueueReason.Outlook outlook, String words) {
        assertThat(QueueReason.of(reason).outlook()).isEqualTo(outlook);
        assertThat(QueueReason.of(reason).meaning()).contains(words);
    }
}
