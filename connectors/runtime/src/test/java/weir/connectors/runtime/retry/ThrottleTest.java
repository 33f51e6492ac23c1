package weir.connectors.runtime.retry;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThrottleTest {
    private Instant now = Instant.parse("2026-03-02T12:00:00Z");
    private final Throttle throttle =
            new Throttle(Rate.parse("10/s"), ((java.time.InstantSource) () -> now).withZone(ZoneOffset.UTC));

    @Test
    void quietSpellEarnsNoBurst() {
        now = now.plusSeconds(3600);
        int taken = 0;
        for (int millis = 0; millis < 3000; millis++) {
            taken += throttle.tryAcquire().isZero() ? 1 : 0;
            now = now.plusMillis(1);
        }

        assertThat(taken).isEqualTo(30);
    }

    @Test
    void slowAnswerIsFollowedByARestUntilAnswersAreQuickAgain() {
        throttle.observe(Duration.ofSeconds(4));
        assertThat(throttle.tryAcquire()).isEqualTo(Duration.ofSeconds(8));

        now = now.plusSeconds(8);
        assertThat(throttle.tryAcquire()).isZero();
        throttle.observe(Duration.ofMillis(20));
        assertThat(throttle.tryAcquire()).isEqualTo(Duration.ofMillis(100));
    }

    @ParameterizedTest
    @ValueSource(strings = {"10/s", "30/m", "1/5s", "3/250ms"})
    void rateIsShownAsItWasWritten(String text) {
        assertThat(Rate.parse(text)).hasToString(text);
    }

    @Test
    void backoffDoublesUpToItsLimit() {
        var backoff = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(5));

        assertThat(IntStream.of(1, 2, 3, 4, 1000)
                        .mapToLong(failures -> backoff.delay(failures).toSeconds()))
                .containsExactly(1L, 2L, 4L, 5L, 5L);
    }
}
