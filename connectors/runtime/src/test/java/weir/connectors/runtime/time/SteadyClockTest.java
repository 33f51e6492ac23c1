package weir.connectors.runtime.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;

class SteadyClockTest {
    private static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

    private long ticks = -123_456_789;
    private Instant host = START;
    private final SteadyClock clock =
            new SteadyClock(((InstantSource) () -> host).withZone(ZoneOffset.UTC), () -> ticks);

    @Test
    void dayAheadForSomeSecondsNeverShows() {
        pass(100);
        host = host.plus(Duration.ofDays(1));
        pass(20);
        assertThat(clock.instant()).isEqualTo(START.plusSeconds(120));
        assertThat(clock.takeStepBack()).isFalse();
        host = host.minus(Duration.ofDays(1));
        pass(100);
        assertThat(List.of(clock.takeStepBack(), clock.takeStepBack())).containsExactly(true, false);
        assertThat(clock.instant()).isEqualTo(host).isEqualTo(START.plusSeconds(220));
    }

    @Test
    void stepForwardThatLastsIsFollowed() {
        host = host.plus(Duration.ofDays(1));
        pass(61);
        assertThat(clock.instant()).isEqualTo(host);
        assertThat(clock.millis()).isEqualTo(host.toEpochMilli());
    }

    @Test
    void stepBackIsMadeUpForWithoutStandingStill() {
        host = host.minusSeconds(30);
        pass(61);
        assertThat(clock.lead()).isBetween(Duration.ofSeconds(29), Duration.ofSeconds(30));
        pass(60);
        assertThat(clock.lead()).isZero();
        pass(10);
        assertThat(clock.instant()).isEqualTo(host);
    }

    @Test
    void briefStepIsIgnoredWhileAnotherIsAboutToBeFollowed() {
        host = host.plusSeconds(5);
        pass(59);
        host = host.plus(Duration.ofDays(1));
        pass(10);
        assertThat(clock.instant()).isEqualTo(START.plusSeconds(69));
    }

    private void pass(int seconds) {
        for (int second = 0; second < seconds; second++) {
            Instant before = Instant.ofEpochMilli(clock.millis());
            ticks += 500_000_000;
            host = host.plusMillis(500);
            assertThat(clock.instant()).isAfterOrEqualTo(before.plusMillis(250));
            ticks += 500_000_000;
            host = host.plusMillis(500);
            assertThat(clock.instant()).isAfterOrEqualTo(before.plusMillis(500));
        }
    }
}
