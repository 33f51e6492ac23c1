package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.slurm.scheduler.SharedQueuePoll.Listings;
import weir.connectors.slurm.scheduler.SharedQueuePoll.Request;

class SharedQueuePollTest {
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Request ANY = request("Name", null, false);

    private Instant now = Instant.parse("2026-03-02T12:00:00Z");
    private final Clock clock = ((InstantSource) () -> now).withZone(ZoneOffset.UTC);
    private final Upstream upstream =
            new Upstream("squeue", new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1)), clock);
    private final Throttle throttle = new Throttle(Rate.perSecond(20), clock);
    private final SharedQueuePoll poll = new SharedQueuePoll(this::list, clock, throttle, upstream);
    private final List<ListingCall> calls = new ArrayList<>();
    private final List<ListedJob> queue = new ArrayList<>();
    private Duration cost = Duration.ofMillis(30);
    private IOException failure;
    private Runnable meanwhile = () -> {};

    @Test
    void aCallerWhoComesDuringAPollWaitsForTheNext() throws Exception {
        var first = ask(ANY);
        var late = new ArrayList<CompletableFuture<Listings>>();
        meanwhile = () -> {
            meanwhile = () -> {};
            queue.add(job(7, ""));
            late.add(ask(ANY));
        };

        poll.pollIfDue();
        assertThat(first.join().listing().jobs()).isEmpty();
        assertThat(late.get(0)).isNotDone();

        pass(Duration.ofSeconds(1));
        assertThat(late.get(0).join().listing().job(7)).isPresent();
    }

    @Test
    void twoHundredCallersASecondShareOnePollASecond() throws Exception {
        cost = Duration.ZERO;
        var answers = new ArrayList<CompletableFuture<Listings>>();
        for (int call = 0; call < 200 * 60; call++) {
            answers.add(ask(ANY));
            pass(Duration.ofMillis(5));
        }
        pass(Duration.ofSeconds(1));

        assertThat(answers).allMatch(answer -> answer.isDone() && !answer.isCompletedExceptionally());
        assertThat(calls).hasSizeBetween(60, 65);
    }

    @Test
    void sixCallersASecondAlreadySharePolls() throws Exception {
        var random = new Random(1);
        int callers = 0;
        for (Instant end = now.plusSeconds(100); now.isBefore(end); callers++) {
            var unused = ask(ANY);
            pass(Duration.ofMillis(Math.round(random.nextExponential() * 1000 / 6)));
        }

        assertThat(calls).hasSizeLessThan(callers / 3);
    }

    @Test
    void aLullBetweenBurstsDoesNotQuickenThePolls() throws Exception {
        var rests = new ArrayList<Long>();
        for (int callers : new int[] {20, 1, 1}) {
            for (int each = 0; each < callers; each++) {
                var unused = ask(ANY);
            }
            pass(Duration.ofSeconds(1));
            rests.add(throttle.rest().toMillis());
        }

        assertThat(rests).containsExactly(970L, 970L, 70L);
    }

    @Test
    void onePollThatStalledTurnsNobodyAwayAfterwards() throws Exception {
        askEverySecondFor(3);
        cost = Duration.ofSeconds(25);
        askEverySecondFor(1);
        cost = Duration.ofMillis(30);

        var next = ask(ANY);
        pass(Duration.ofMillis(100));

        assertThat(next).isCompleted();
    }

    @Test
    void nobodyAskingCostsNothing() throws Exception {
        var unused = ask(ANY);
        pass(Duration.ofMinutes(1));

        assertThat(calls).hasSize(1);
    }

    @Test
    void theRestGrowsWithWhatAPollCosts() throws Exception {
        var rests = new ArrayList<Long>();
        for (long millis : new long[] {10, 200, 600}) {
            cost = Duration.ofMillis(millis);
            for (int twice = 0; twice < 2; twice++) {
                var unused = ask(ANY);
                pass(Duration.ofSeconds(5));
            }
            rests.add(throttle.rest().toMillis());
        }

        assertThat(rests).containsExactly(90L, 400L, 1200L);
    }

    @Test
    void aPollThatIsTooSlowIsNotWaitedForUntilItIsQuickAgain() throws Exception {
        cost = Duration.ofSeconds(3);
        for (int slow = 0; slow < 2; slow++) {
            var unused = ask(ANY);
            pass(Duration.ofSeconds(10));
        }
        cost = Duration.ofMillis(30);

        assertThat(poll.ask(ANY, PATIENCE)).isEmpty();
        pass(Duration.ofSeconds(1));
        assertThat(calls).hasSize(3);
        assertThat(poll.ask(ANY, PATIENCE)).isPresent();
    }

    @Test
    void aPollThatStaysSlowIsTriedLessAndLessOften() throws Exception {
        cost = Duration.ofSeconds(3);
        askEverySecondFor(200);
        calls.clear();

        // A poll of 3 s, and a pause of a minute.
        askEverySecondFor(600);

        assertThat(calls).hasSizeBetween(9, 11);
    }

    private void askEverySecondFor(int seconds) throws Exception {
        for (int second = 0; second < seconds; second++) {
            var unused = poll.ask(ANY, PATIENCE);
            pass(Duration.ofSeconds(1));
        }
    }

    @Test
    void nobodyQueuesBehindAPollThatHangs() throws Exception {
        var late = new ArrayList<Optional<CompletableFuture<Listings>>>();
        cost = Duration.ofSeconds(5);
        meanwhile = () -> late.add(poll.ask(ANY, PATIENCE));
        var unused = ask(ANY);
        poll.pollIfDue();

        assertThat(late).containsExactly(Optional.empty());
    }

    @Test
    void anOutageIsNeverAnEmptyQueueAndItsEndIsFound() throws Exception {
        failure = new IOException("Unable to contact slurm controller");
        var answer = ask(ANY);
        pass(Duration.ofSeconds(30));

        assertThat(answer).isCompletedExceptionally();
        assertThat(poll.ask(ANY, PATIENCE)).isEmpty();
        assertThat(upstream.trouble()).get().asString().contains("Unable to contact");
        assertThat(calls).hasSizeBetween(2, 6);

        failure = null;
        pass(Duration.ofMinutes(1));
        assertThat(upstream.isUp()).isTrue();
        assertThat(poll.ask(ANY, PATIENCE)).isPresent();
    }

    @Test
    void aPollAsksOnlyForWhatItsCallersNeed() throws Exception {
        Stream.of(request("Name", 1000L, false), request("Account", 1000L, false))
                .forEach(request -> poll.ask(request, PATIENCE));
        pass(Duration.ofSeconds(1));
        Stream.of(request("Name", 1000L, false), request("QOS", 1001L, true))
                .forEach(request -> poll.ask(request, PATIENCE));
        pass(Duration.ofSeconds(1));

        assertThat(calls)
                .extracting(call -> call.columns().keySet() + " of " + call.owner() + (call.unmerged() ? " apart" : ""))
                .containsExactly("[Account, Name] of 1000", "[Name, QOS] of null", "[QOS] of 1001 apart");
    }

    @Test
    void millionsOfTasksAreNotListedApartAndSpoilNoOtherAnswer() throws Exception {
        queue.add(job(7, "0-3999999"));
        var apart = ask(request("Name", null, true));
        var usual = ask(ANY);
        pass(Duration.ofSeconds(1));

        assertThat(apart).isCompletedExceptionally();
        assertThat(usual.join().listing().jobs()).hasSize(1);
        assertThat(calls).hasSize(1);
        assertThat(upstream.isUp()).isTrue();
    }

    private QueueListing list(ListingCall call) throws IOException {
        calls.add(call);
        var listing = new QueueListing(Map.of(), List.copyOf(queue));
        now = now.plus(cost);
        meanwhile.run();
        if (failure != null) {
            throw failure;
        }
        return listing;
    }

    private CompletableFuture<Listings> ask(Request request) {
        return poll.ask(request, PATIENCE).orElseThrow();
    }

    private void pass(Duration time) throws InterruptedException {
        for (Instant end = now.plus(time); now.isBefore(end); now = now.plusMillis(5)) {
            poll.pollIfDue();
        }
    }

    private static Request request(String column, Long owner, boolean needsUnmerged) {
        return new Request(
                new ListingCall(ListingCall.Mode.BY_NAME, Map.of(column, ListingCall.NO_LETTER), owner, false),
                any -> needsUnmerged);
    }

    private static ListedJob job(long id, String tasks) {
        return new ListedJob(
                id,
                id,
                tasks.isEmpty() ? ListedJob.Form.PLAIN : ListedJob.Form.TASKS,
                -1,
                tasks,
                1000,
                "PENDING",
                Map.of(),
                List.of());
    }
}
