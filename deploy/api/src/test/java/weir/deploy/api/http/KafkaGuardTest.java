package weir.deploy.api.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class KafkaGuardTest {
    private final AtomicBoolean up = new AtomicBoolean(true);

    @Test
    void workIsNotBegunInAnOutageAndIsDoneAgainAfterIt() throws InterruptedException {
        try (var kafka = new KafkaGuard(limit -> up.get(), Duration.ofMinutes(4))) {
            up.set(false);
            assertThat(kafka.attempt(() -> "begun")).isEmpty();
            assertThatThrownBy(kafka::require).hasMessageContaining("needs Kafka");

            up.set(true);
            await().atMost(Duration.ofMinutes(4))
                    .until(() -> kafka.attempt(() -> "done").isPresent());
        }
    }

    @Test
    void workThatAnOutageCatchesIsInterrupted() throws InterruptedException {
        var interrupted = new CompletableFuture<Boolean>();
        try (var kafka = new KafkaGuard(limit -> up.get(), Duration.ofMinutes(4))) {
            assertThat(kafka.attempt(() -> {
                        up.set(false);
                        try {
                            return new CountDownLatch(1).await(1, TimeUnit.HOURS);
                        } catch (InterruptedException e) {
                            return interrupted.complete(true);
                        }
                    }))
                    .isEmpty();
            assertThat(interrupted).succeedsWithin(Duration.ofMinutes(4));
        }
    }
}
