package weir.deploy.standins.call;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.deploy.api.http.Caller;

class FreshnessTest {
    private static final Answer ANSWER = Answer.of("rows");

    private Instant now = Instant.parse("2026-03-02T12:00:00Z");
    private Duration checkTakes = Duration.ZERO;
    private boolean behind;
    private final Freshness freshness = new Freshness(this::check, () -> now);

    @Test
    void callsShareOneCheckWhichHoldsForASecondFromItsBeginning() throws InterruptedException {
        checkTakes = Duration.ofMillis(600);
        var first = (Answer.Later) call();
        var second = (Answer.Later) call();
        assertThat(first.ready()).isSameAs(second.ready()).isNotDone();

        freshness.checkWhenWanted();
        assertThat(first.then().get()).isEqualTo(ANSWER);
        now = now.plusMillis(400);
        assertThat(call()).isEqualTo(ANSWER);
        now = now.plusMillis(1);
        assertThat(call()).isInstanceOf(Answer.Later.class);
    }

    @Test
    void steadyCallsNeverWaitAfterTheFirst() throws InterruptedException {
        call();
        for (int round = 0; round < 10; round++) {
            freshness.checkWhenWanted();
            now = now.plusMillis(700);
            assertThat(call()).isEqualTo(ANSWER);
        }
    }

    @Test
    void whileWeirIsBehindOnlyTheFirstCallWaitsAndAnswersResumeWithTheNextGoodCheck() throws InterruptedException {
        behind = true;
        var handedOver = new Answer.HandedOver(Reason.BEHIND, "the ledger is behind");
        var first = (Answer.Later) call();
        freshness.checkWhenWanted();
        assertThat(first.then().get()).isEqualTo(handedOver);
        assertThat(call()).isEqualTo(handedOver);

        behind = false;
        freshness.checkWhenWanted();
        assertThat(call()).isEqualTo(ANSWER);
    }

    private void check() {
        now = now.plus(checkTakes);
        if (behind) {
            throw new HandOver(Reason.BEHIND, "the ledger is behind");
        }
    }

    private Answer call() {
        return freshness.whenCurrent(
                new Invocation(List.of(), Map.of(), null, false, Caller.EVERYONE, "lab", now), () -> ANSWER);
    }
}
