package weir.connectors.runtime.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.retry.Retry;

class SlowFigureTest {
    @Test
    void quickFigureIsMeasuredForEachCaller() {
        var measurements = new AtomicInteger();
        var figure = new SlowFigure<>(() -> Optional.of(measurements.incrementAndGet()), Duration.ofMinutes(5));

        assertThat(List.of(figure.get(), figure.get())).containsExactly(Optional.of(1), Optional.of(2));
    }

    @Test
    void measurementThatHangsHoldsNobodyUpAndIsNotStartedAgain() {
        var answers = new Semaphore(0);
        var measurements = new AtomicInteger();
        var figure = new SlowFigure<>(
                () -> {
                    answers.acquireUninterruptibly();
                    return Optional.of(measurements.incrementAndGet());
                },
                Duration.ofMillis(1));

        assertThat(Stream.generate(figure::get).limit(1000)).containsOnly(Optional.empty());
        answers.release();
        assertThat(Retry.until(() -> figure.get().isPresent() && answers.hasQueuedThreads(), Duration.ofMinutes(4)))
                .isTrue();

        assertThat(Stream.generate(figure::get).limit(1000)).containsOnly(Optional.of(1));
        assertThat(answers.getQueueLength()).isEqualTo(1);
        answers.release();
    }

    @Test
    void figureThatFailsIsUnknown() {
        assertThat(new SlowFigure<>(() -> Optional.of(Integer.parseInt("x"))).get())
                .isEmpty();
    }
}
