package weir.deploy.api.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.task;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.worker.Workers;
import weir.deploy.api.http.ApiException;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.WaitOutcome;
import weir.schemas.JobRef;
import weir.schemas.avro.ClusterFact;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;

/** Waiters over an index, with a Slurm that answers only when the test lets it. */
class SlurmChecksTest {
    private static final long T = 1_798_030_000;
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private final Workers workers = new Workers();
    private final Finder queue = new Finder();
    private final Finder accounting = new Finder();
    private final List<Run.Builder> inTheLog = new CopyOnWriteArrayList<>();
    private RunIndex index;
    private Waiters waiters;

    @BeforeEach
    void start(@TempDir Path directory) {
        index = new RunIndex(directory, "test");
        var checks = new SlurmChecks(
                () -> SampleRuns.put(index, inTheLog.toArray(Run.Builder[]::new)),
                List.of(queue, accounting),
                () -> {});
        waiters = new Waiters(index, checks, Clock.systemUTC());
        index.listen(waiters::hear);
        waiters.start(workers);
    }

    @AfterEach
    void stop() throws InterruptedException {
        workers.stop(PATIENCE);
        waiters.close();
        index.close();
    }

    @Test
    void whileSlurmIsSilentAJobIsNotUnknownHoweverShortTheGrace() {
        assertThat(waitFor(7, Duration.ofMillis(300))).succeedsWithin(PATIENCE).isEqualTo(WaitOutcome.TIMEOUT);
    }

    @Test
    void accountingIsAskedOnlyForWhatTheQueueLacks() {
        queue.has.put(7L, pending(7, T));
        var queued = waitFor(7, null);
        var mistyped = waitFor(8, null);
        queue.answers.release(100);
        accounting.answers.release(100);

        assertThat(mistyped).succeedsWithin(PATIENCE).isEqualTo(WaitOutcome.UNKNOWN);
        assertThat(queued).isNotDone();
        assertThat(accounting.asked).containsExactly(Set.of(8L));
    }

    @Test
    void arrayHasNotSucceededWhileAFailedTaskIsOnItsWayToTheIndex() {
        SampleRuns.put(index, task(completed(10, T, T + 2), 10, 2));
        inTheLog.add(task(completed(11, T, T + 1), 10, 1).setState("FAILED"));

        assertThat(waitFor(10, null)).succeedsWithin(PATIENCE).isEqualTo(WaitOutcome.ENDED);
        assertThat(queue.asked).isEmpty();
    }

    private CompletableFuture<WaitOutcome> waitFor(long id, Duration timeout) {
        var outcome = new CompletableFuture<WaitOutcome>();
        var listener = new Wait.Listener() {
            @Override
            public void changed(AwaitedRun attempt) {}

            @Override
            public void idle() {}

            @Override
            public void done(Wait.Result result) {
                outcome.complete(result.outcome());
            }

            @Override
            public void refused(ApiException reason) {
                outcome.completeExceptionally(reason);
            }
        };
        waiters.add(
                new Wait(
                        List.of(JobRef.of(id)),
                        Goal.FINISHED,
                        run -> true,
                        new GracePeriods(Duration.ZERO, Duration.ZERO),
                        timeout),
                listener,
                outcome);
        return outcome;
    }

    private final class Finder implements JobFinder {
        final Map<Long, Run.Builder> has = new ConcurrentHashMap<>();
        final List<Set<Long>> asked = new CopyOnWriteArrayList<>();
        final Semaphore answers = new Semaphore(0);

        @Override
        public String name() {
            return "slurm";
        }

        @Override
        public void hear(TopicRecord<ClusterFact> fact) {}

        @Override
        public boolean isAvailable() {
            return true;
        }

        @Override
        public void find(Set<Long> jobIds) throws InterruptedException {
            asked.add(jobIds);
            answers.acquire();
            jobIds.stream().map(has::get).filter(Objects::nonNull).forEach(inTheLog::add);
        }
    }
}
