package weir.connectors.runtime.logging;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import ch.qos.logback.core.OutputStreamAppender;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.errors.NotControllerException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LoggingTest {
    private static final String CLIENT = "org.apache.kafka.clients.NetworkClient";
    private static final String APIS = "kafka.server.ControllerApis";
    private static final String REPLICATION = "org.apache.kafka.controller.ReplicationControlManager";
    private static final String MONITOR = "org.apache.kafka.controller.EventPerformanceMonitor";
    private static final String SLOW = "Exceptionally slow controller event createTopics took 5200 ms.";

    private final LoggerContext context = new LoggerContext();
    private final ByteArrayOutputStream written = new ByteArrayOutputStream();
    private Instant now = Instant.parse("2026-03-01T12:00:00Z");

    @BeforeEach
    void configure() {
        context.setMDCAdapter(new LogbackMDCAdapter());
        new Logging().configure(context);
        var console = (OutputStreamAppender<ILoggingEvent>) context.getLogger(Logger.ROOT_LOGGER_NAME)
                .iteratorForAppenders()
                .next();
        console.setOutputStream(written);
    }

    @Test
    void falseAlarmsAreDroppedAndOtherErrorsOfTheSameLoggersAreShown() {
        error(MONITOR, SLOW, null);
        error(
                REPLICATION,
                "processExpiredBrokerHeartbeat: controller event queue overloaded. Timed out heartbeat from broker 1.",
                null);
        error(
                APIS,
                "Unexpected error handling request",
                new NotControllerException("No controller appears to be active."));
        error(
                CLIENT,
                "Connection to node 1 (/127.0.0.1:9792) failed authentication due to: Invalid username or password",
                null);
        error(
                "org.apache.kafka.clients.consumer.internals.ConsumerCoordinator",
                "Offset commit failed on partition outbox-0 at offset 7: " + Errors.REBALANCE_IN_PROGRESS.message(),
                null);
        assertThat(lines()).isEmpty();

        error(REPLICATION, "Unknown server error validating Create Topic", null);
        error(APIS, "Unexpected error handling request", new IllegalStateException("broken"));
        error(CLIENT, "Unexpected error during I/O", null);

        assertThat(lines())
                .containsExactly(
                        "ERROR ReplicationControlManager: Unknown server error validating Create Topic",
                        "ERROR ControllerApis: Unexpected error handling request",
                        "ERROR NetworkClient: Unexpected error during I/O");
    }

    @Test
    void falseAlarmIsKnownByItsCause() {
        error(
                APIS,
                "Unexpected error handling request",
                new CompletionException(new NotControllerException("Not yet")));
        assertThat(lines()).isEmpty();

        error(APIS, "Unexpected error handling request", new CompletionException(new IllegalStateException("broken")));
        assertThat(lines()).hasSize(1);
    }

    @Test
    void whatStreamsRecoversFromIsNoError() {
        String tasks = "org.apache.kafka.streams.processor.internals.TaskManager";
        error(
                tasks,
                "Get exceptions for the following tasks: {1_0=org.apache.kafka.streams.errors.TaskCorruptedException: Tasks [1_0] are corrupted}",
                null);
        error(
                tasks,
                "Error encountered sending record due to:\norg.apache.kafka.common.errors.InvalidProducerEpochException: old epoch",
                null);
        error(tasks, "Failed to flush the cache", new org.apache.kafka.common.errors.TimeoutException());
        error(tasks, "Failed to write the checkpoint", new IOException("read-only file system"));

        assertThat(lines()).containsExactly("ERROR TaskManager: Failed to write the checkpoint");
    }

    @Test
    void outageOfThreeMinutesGivesThreeLinesHoweverManyClientsMeetIt() {
        for (int second = 0; second < 180; second++, now = now.plusSeconds(1)) {
            for (String client : List.of("ledger", "mail")) {
                error(CLIENT, "[Consumer clientId=" + client + "] Node " + second % 3 + " disconnected.", null);
            }
        }

        assertThat(lines()).hasSize(3);
    }

    @Test
    void warnAddsTheFalseAlarmsAndInfoTheRepeats() {
        context.getLogger("org.apache.kafka").setLevel(Level.WARN);
        error(MONITOR, SLOW, null);
        error(MONITOR, SLOW, null);
        assertThat(lines()).hasSize(1);

        context.getLogger("org.apache.kafka").setLevel(Level.INFO);
        error(MONITOR, SLOW, null);
        assertThat(lines()).hasSize(2);
    }

    @Test
    void weirsOwnLinesAreAllShownAndCannotBreakALine() {
        context.getLogger("weir").setLevel(Level.ERROR);
        error("weir.Mail", "job 1\nfailed", null);
        error("weir.Mail", "job 2\nfailed", null);

        assertThat(lines()).containsExactly("ERROR Mail: job 1 failed", "ERROR Mail: job 2 failed");
    }

    private void error(String name, String message, Throwable thrown) {
        Logger logger = context.getLogger(name);
        var event = new LoggingEvent(name, logger, Level.ERROR, message, thrown, null);
        event.setInstant(now);
        if (logger.isErrorEnabled()) {
            logger.callAppenders(event);
        }
    }

    /** Without their times, and without stack traces. */
    private List<String> lines() {
        return written.toString(StandardCharsets.UTF_8)
                .lines()
                .filter(line -> line.contains(" ERROR "))
                .map(line -> line.substring(line.indexOf(' ') + 1))
                .toList();
    }
}
