package weir.deploy.api.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.task;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.api.http.ApiException;
import weir.deploy.cli.protocol.Goal;
import weir.schemas.JobRef;
import weir.schemas.slurm.Size;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;

class WaitersTest {
    private static final long T = 1_798_030_000;
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private static final class Replies implements Wait.Listener {
        final CompletableFuture<Void> begun = new CompletableFuture<>();
        final CompletableFuture<String> last = new CompletableFuture<>();

        @Override
        public void changed(AwaitedRun attempt) {}

        @Override
        public void idle() {
            begun.complete(null);
        }

        @Override
        public void done(Wait.Result result) {
            last.complete(result.outcome().toString());
        }

        @Override
        public void refused(ApiException reason) {
            last.complete(reason.status() + " " + reason.getMessage());
        }
    }

    @Test
    void arraysThatGrowBeyondTheLimitEndTheLargestWaitsAndNoSmallOne(@TempDir Path directory) {
        try (var index = new RunIndex(directory, "test");
                var waiters = new Waiters(
                        index, new SlurmChecks(() -> {}, List.of(), () -> {}), Clock.systemUTC(), Size.MIB, 10_000)) {
            index.listen(waiters::hear);
            Replies small = waitFor(waiters, "7");
            Replies one = waitFor(waiters, "100");
            Replies other = waitFor(waiters, "100");
            assertThat(other.begun).succeedsWithin(PATIENCE);

            SampleRuns.put(
                    index,
                    IntStream.range(0, 2000)
                            .mapToObj(at -> task(pending(100 + at, T), 100, at).build())
                            .toList());
            SampleRuns.put(index, SampleRuns.completed(7, T, T + 1));

            assertThat(small.last).succeedsWithin(PATIENCE).isEqualTo("reached");
            assertThat(List.of(one.last.join(), other.last.join()))
                    .containsExactlyInAnyOrder(
                            "503 the waiters have reached their limit of 1.00 MiB of memory; try again later",
                            "400 this wait alone would use up the waiters' limit of 1.00 MiB of memory; wait for fewer tasks at a time");
            assertThat(waitFor(waiters, "100_[5000-5300],".repeat(100)).last.join())
                    .startsWith("400 this wait reads more than the limit of 10000");
            waiters.requireRoom(JobRef.parseList("1_4000000,2_4000000"));
            assertThatThrownBy(() -> waiters.requireRoom(JobRef.parseList("1_4000000,2_4000000,3_4000000")))
                    .hasMessageContaining("try again later");
        }
    }

    private static Replies waitFor(Waiters waiters, String jobs) {
        var replies = new Replies();
        var graces = new GracePeriods(Duration.ofHours(1), Duration.ofHours(1));
        waiters.add(new Wait(JobRef.parseList(jobs), Goal.FINISHED, run -> true, graces, null), replies, replies.last);
        return replies;
    }
}
