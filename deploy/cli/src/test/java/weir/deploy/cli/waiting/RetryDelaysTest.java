package weir.deploy.cli.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RetryDelaysTest {
    @Test
    void theLastOfTheUsersDelaysRepeats() {
        assertThat(IntStream.rangeClosed(1, 5)
                        .mapToObj(RetryDelays.parse("1s, 5,30s"))
                        .map(Duration::toSeconds))
                .containsExactly(1L, 5L, 30L, 30L, 30L);
        assertThatThrownBy(() -> RetryDelays.parse("1s,0s")).hasMessageContaining("10ms or more");
    }

    @Test
    void theDefaultDoublesUpToALimit() {
        var delays = RetryDelays.exponential(new Random(1));

        assertThat(delays.apply(1).toMillis()).isBetween(125L, 250L);
        assertThat(delays.apply(4).toMillis()).isBetween(1000L, 2000L);
        assertThat(delays.apply(1000).toMillis()).isBetween(7500L, 15_000L);
    }
}
