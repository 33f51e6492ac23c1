package weir.connectors.runtime.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.health.HealthPart.Kind;
import weir.connectors.runtime.health.HealthPart.Trouble;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.worker.Workers;

class HealthTest {
    private static final Instant START = Instant.parse("2026-03-02T12:00:00Z");

    private volatile Instant now = START;
    private final Health health = new Health(() -> now);

    @Test
    void outageKeepsItsBeginningAndShowsItsLatestCause() {
        var influx = new Upstream(health.part(Kind.SERVICE, "influx"), new Backoff(Duration.ZERO, Duration.ZERO));
        health.part(Kind.SERVICE, "mail");
        influx.failed("no connection");
        now = now.plusSeconds(40);
        influx.failed("401 from http://ada:hunter22@influx");

        assertThat(health.readings())
                .extracting(Health.Reading::name, Health.Reading::trouble)
                .containsExactly(
                        tuple("influx", new Trouble("401 from http://***@influx", START)), tuple("mail", null));
        influx.answered();
        assertThat(health.degraded()).isEmpty();
    }

    @Test
    void watchedPartIsDegradedOnlyOnceItsCauseHasLasted() {
        var cause = new AtomicReference<>(Optional.of("it is not running"));
        health.watch(Kind.TOPOLOGY, "ledger", Duration.ofMinutes(1), cause::get);

        assertThat(degradedAfter(59)).isEmpty();
        assertThat(degradedAfter(1)).containsExactly("topology ledger");
        cause.set(Optional.empty());
        assertThat(degradedAfter(1)).isEmpty();
        cause.set(Optional.of("it is not running"));
        assertThat(degradedAfter(30)).isEmpty();
    }

    @Test
    void workerThatFailedIsDegradedUntilItHasRunForAWhile() throws InterruptedException {
        var workers = new Workers(health);
        var starts = new AtomicInteger();
        var runsAgain = new CountDownLatch(1);
        workers.start("spool", () -> {
            if (starts.incrementAndGet() == 1) {
                throw new IOException("stale file handle");
            }
            runsAgain.countDown();
        });
        runsAgain.await();

        assertThat(health.degraded())
                .extracting(Health.Reading::trouble)
                .containsExactly(new Trouble("it failed, and is started again: stale file handle", START));
        assertThat(degradedAfter(10)).containsExactly("worker spool");
        assertThat(degradedAfter(20)).isEmpty();
    }

    @Test
    void onlyAnOutageThatLastsIsLoggedAsAnErrorAndOnlyOnce() {
        var said = new ListAppender<ILoggingEvent>();
        var logger = (Logger) LoggerFactory.getLogger(Health.class);
        said.start();
        logger.addAppender(said);
        try {
            HealthPart mail = health.part(Kind.SERVICE, "mail");
            mail.degrade("short");
            degradedAfter(299);
            mail.recover();
            mail.degrade("long");
            List.of(299, 1, 1, 3600).forEach(this::degradedAfter);
        } finally {
            logger.detachAppender(said);
        }

        assertThat(said.list)
                .map(Object::toString)
                .containsExactly("[ERROR] mail has been degraded for 5 minutes: long");
    }

    private List<String> degradedAfter(int seconds) {
        now = now.plusSeconds(seconds);
        health.check();
        return health.degraded().stream().map(Health.Reading::title).toList();
    }
}
