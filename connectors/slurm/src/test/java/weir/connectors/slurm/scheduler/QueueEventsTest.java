package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.Run;
import weir.schemas.avro.Vanished;
import weir.schemas.slurm.Tres;

class QueueEventsTest {
    private static final Instant NOW = Instant.ofEpochSecond(1_798_200_000);
    private static final Duration PATIENCE = Duration.ofMinutes(15);
    private static final ClusterConfig OPEN = new ClusterConfig("lab", null, false);

    private final MissingRuns missing = new MissingRuns(PATIENCE, 10, "weir");
    private final List<Run> unfinished = List.of(Run.newBuilder()
            .setRunKey("lab/7/100")
            .setCluster("lab")
            .setJobId(7)
            .setDisplayId("7")
            .setState("RUNNING")
            .setSubmitTime(100L)
            .setStartTime(110L)
            .build());

    @Test
    void reasonIsToldOnlyWhenItChangesOrTheJobIsRequeued() {
        var reasons = new PendingReasons(10);

        assertThat(reasons.changes("lab", List.of(waiting(1, 100, "None")), NOW))
                .isEmpty();
        assertThat(reasons.changes("lab", List.of(waiting(1, 100, "Priority")), NOW))
                .extracting(Event::getBody)
                .containsExactly(QueueEntry.newBuilder()
                        .setSubmitTime(100L)
                        .setReason("Priority")
                        .build());
        assertThat(reasons.changes("lab", List.of(waiting(1, 100, "Priority")), NOW))
                .isEmpty();
        assertThat(reasons.changes("lab", List.of(waiting(1, 200, "Priority")), NOW))
                .extracting(Event::getBody)
                .containsExactly(QueueEntry.newBuilder()
                        .setSubmitTime(200L)
                        .setReason("Priority")
                        .build());
    }

    @Test
    void jobsWhoseReasonsKeepChangingTakeTurnsWithinTheBound() {
        var reasons = new PendingReasons(2);

        var told = LongStream.range(0, 3).mapToObj(poll -> reasons
                .changes(
                        "lab",
                        LongStream.rangeClosed(1, 5)
                                .mapToObj(id -> waiting(id, 100, "Reason" + poll))
                                .toList(),
                        NOW)
                .stream()
                .map(Event::getJobId)
                .toList());

        assertThat(told).containsExactly(List.of(1L, 2L), List.of(3L, 4L), List.of(5L, 1L));
    }

    @Test
    void runThatStaysUnlistedVanishesAsOfTheFirstPollThatMissedIt() {
        assertThat(check(OPEN, List.of(), NOW)).isEmpty();
        assertThat(check(OPEN, List.of(), NOW.plus(PATIENCE).minusSeconds(1))).isEmpty();
        assertThat(check(OPEN, List.of(), NOW.plus(PATIENCE)))
                .containsExactly(Events.of("lab", 7, Events.stamp(NOW), new Vanished(100L, 110L)));
    }

    @Test
    void runThatIsListedAgainStartsAfresh() {
        check(OPEN, List.of(), NOW);
        check(OPEN, List.of(waiting(7, 100, "None")), NOW.plusSeconds(60));

        assertThat(check(OPEN, List.of(), NOW.plus(PATIENCE))).isEmpty();
    }

    @Test
    void privateQueueClosesNothingUntilItIsKnownToShowOtherUsers() {
        var hidden = new ClusterConfig("lab", null, true);
        check(hidden, List.of(), NOW);
        assertThat(check(hidden, List.of(), NOW.plus(PATIENCE))).isEmpty();

        check(hidden, List.of(waiting(8, 100, "None")), NOW.plus(PATIENCE));
        assertThat(check(hidden, List.of(), NOW.plus(PATIENCE).plus(PATIENCE))).hasSize(1);
    }

    private List<Event> check(ClusterConfig config, List<QueuedJob> listed, Instant time) {
        return missing.check(config, listed, unfinished::forEach, time);
    }

    private static QueuedJob waiting(long id, long submit, String reason) {
        return new QueuedJob(id, 1, "PENDING", "cpu", "bob", "a", submit, 0, 0, Tres.parse("cpu=1"), "", reason);
    }
}
