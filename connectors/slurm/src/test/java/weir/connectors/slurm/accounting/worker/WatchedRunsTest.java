package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;

class WatchedRunsTest {
    private static final Instant NOW = Instant.ofEpochSecond(1_798_030_000);

    private final WatchedRuns watched = new WatchedRuns();

    @Test
    void aRoundServesOnlyTheRunsThatItHadWhenItBegan() {
        watched.watch(runs(1, 1), NOW);
        var round = watched.begin("lab", NOW);
        watched.watch(runs(2, 2), NOW);
        var ended = watched.nextRound();
        watched.end(round, NOW.plusSeconds(1));

        assertThat(ended).isDone();
        assertThat(watched.logged(runs(1, 1), NOW)).contains(NOW.plusSeconds(1));
        assertThat(watched.logged(runs(1, 1), NOW.plusMillis(1))).isEmpty();
        assertThat(watched.logged(runs(1, 2), NOW)).isEmpty();
    }

    @Test
    void runsThatNobodyAsksAboutMakeRoomForOthers() {
        assertThat(watched.watch(runs(1, WatchedRuns.MOST), NOW)).isTrue();
        assertThat(watched.watch(runs(5000, 5000), NOW)).isFalse();
        assertThat(watched.watch(runs(5000, 5000), NOW.plusSeconds(21))).isTrue();

        assertThat(watched.begin("", NOW.plusSeconds(22)).lookups())
                .extracting(Lookup::getJobId)
                .containsExactly(5000L);
        assertThat(watched.begin("other", NOW.plusSeconds(22)).lookups()).isEmpty();
    }

    private static List<Run> runs(long first, long last) {
        return LongStream.rangeClosed(first, last)
                .mapToObj(id -> Run.newBuilder()
                        .setRunKey("lab/" + id + "/1798029000")
                        .setCluster("lab")
                        .setJobId(id)
                        .setDisplayId(Long.toString(id))
                        .setState("RUNNING")
                        .build())
                .toList();
    }
}
