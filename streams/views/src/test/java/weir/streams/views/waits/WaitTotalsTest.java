package weir.streams.views.waits;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.Run;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;

class WaitTotalsTest {
    private static final long MARCH = Instant.parse("2026-03-01T00:00:00Z").getEpochSecond();

    @Test
    void percentilesAreOfTheTimeFromBecomingEligibleToTheStart() {
        var runs = LongStream.rangeClosed(1, 200)
                .mapToObj(wait -> SampleRuns.running(wait, MARCH - 5000, MARCH + wait)
                        .setEligibleTime(MARCH)
                        .build());

        WaitTotals.Row total =
                totals(runs.toList(), TimeRange.ALWAYS, "partition").total();

        assertThat(total.seconds().values()).containsExactly(100L, 150L, 180L, 190L, 198L, 200L, 101L);
    }

    @Test
    void runCountsInTheMonthAndPeriodOfItsStartAndSizesSortByNumber() {
        List<Run> runs = List.of(
                SampleRuns.running(1, MARCH - 900, MARCH - 800).build(),
                SampleRuns.running(2, MARCH - 60, MARCH).setCpus(128L).build(),
                SampleRuns.running(3, MARCH, MARCH + 5).setCpus(9L).build(),
                SampleRuns.running(4, MARCH, MARCH + 7).setCpus(null).build(),
                SampleRuns.running(5, MARCH - 50, MARCH - 1).build());

        assertThat(totals(runs, new TimeRange(MARCH - 100, MARCH + 100), "month,size")
                        .rows())
                .map(row -> row.names() + " " + row.seconds().get(WaitFigure.MEDIAN))
                .containsExactly(
                        "[2026-02, 1 CPU] 49",
                        "[2026-03, 9-32 CPUs] 5",
                        "[2026-03, 33-128 CPUs] 60",
                        "[2026-03, null] 7");
    }

    @Test
    void unknownWaitIsNotZeroAndWhatIsLeftOutIsSaid() {
        WaitTotals totals = totals(
                List.of(
                        SampleRuns.running(1, MARCH, MARCH)
                                .setSubmitTime(null)
                                .setEligibleTime(null)
                                .build(),
                        SampleRuns.pending(2, MARCH).build()),
                TimeRange.ALWAYS,
                "qos");

        assertThat(totals.total().runs()).isOne();
        assertThat(totals.total().seconds()).isEmpty();
        assertThat(String.join(" ", totals.notes())).contains("1 job that waited", "1 run is not known");
    }

    private static WaitTotals totals(List<Run> runs, TimeRange period, String by) {
        return WaitTotals.of(runs.iterator(), period, WaitDimension.parse(by), ZoneOffset.UTC, bytes -> {});
    }
}
