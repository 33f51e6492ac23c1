package weir.connectors.notify.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Random;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.retry.Rate;

class RouteLimiterTest {
    private Instant now = Instant.ofEpochSecond(SampleNotices.SUBMITTED);
    private final Clock clock = ((InstantSource) () -> now).withZone(ZoneOffset.UTC);
    private final RouteLimiter limiter = new RouteLimiter(Rate.perSecond(10), clock);

    @Test
    void serverNeverSeesMoreThanTheRateHoweverUnevenlyItAnswers() {
        var random = new Random(9);
        var arrivals = new ArrayList<Instant>();
        for (int mail = 0; mail < 500; mail++) {
            awaitTurn();
            now = now.plusMillis(random.nextInt(10) == 0 ? 90 : 2);
            arrivals.add(now);
            limiter.answered();
        }

        for (int mail = 10; mail < arrivals.size(); mail++) {
            assertThat(Duration.between(arrivals.get(mail - 10), arrivals.get(mail)))
                    .isGreaterThan(Duration.ofSeconds(1));
        }
        assertThat(Duration.between(arrivals.get(0), now)).isLessThan(Duration.ofSeconds(60));
    }

    @Test
    void serverThatPushesBackIsTriedEverLessOftenAndOneSuccessEndsIt() {
        var waits = new ArrayList<Long>();
        awaitTurn();
        for (int attempt = 0; attempt < 5; attempt++) {
            limiter.pushedBack();
            waits.add(awaitTurn().toMillis());
        }
        limiter.answered();

        assertThat(waits).containsExactly(250L, 500L, 1000L, 2000L, 2000L);
        assertThat(awaitTurn()).isEqualTo(Duration.ofMillis(100));
    }

    @Test
    void messagesInFlightCountAgainstTheRate() {
        for (int mail = 0; mail < 10; mail++) {
            awaitTurn();
        }
        now = now.plusSeconds(5);
        assertThat(limiter.tryAcquire()).isPositive();
        limiter.answered();
        assertThat(awaitTurn()).isEqualTo(Duration.ofSeconds(1));
    }

    private Duration awaitTurn() {
        Instant start = now;
        for (Duration wait = limiter.tryAcquire(); !wait.isZero(); wait = limiter.tryAcquire()) {
            now = now.plus(wait);
        }
        return Duration.between(start, now);
    }
}
