package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weir.connectors.prometheus.FaultyProxy.Reply;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.ShiftedClock;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Topic;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;

/** The worker alone, between a real broker and a real Prometheus. The restart ends the job-by-job spell, and the backlog comes last. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StatsWorkerIT {
    private static final long START = 1_780_000_020;
    private static final long END = START + 180;

    private static TestPrometheus prometheus;
    private static FaultyProxy proxy;
    private static TestWeir weir;
    private static final ShiftedClock CLOCK = new ShiftedClock();

    @BeforeAll
    static void start() throws IOException {
        var series = new JobSeries("alpha", 30);
        for (long job = 1; job < 1000; job++) {
            series.node(job, "c1", START, END, job << 20);
        }
        prometheus = TestPrometheus.create().load(series.openMetrics()).start();
        proxy = new FaultyProxy(prometheus.url());
        weir = TestWeir.create()
                .clock(CLOCK)
                .set("prometheus.url", proxy.url())
                .set("prometheus.bearer-token", "open-sesame")
                .set("prometheus.timeout", "4m")
                .roles(ServiceRole.WORKERS)
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
        proxy.close();
        prometheus.close();
    }

    @BeforeEach
    void reset() {
        proxy.reset();
    }

    @Test
    @Order(1)
    void burstOf500TakesFewRequestsOneAtATime() {
        request(weir.topics().statsRequests(), 1, 500);

        awaitRight(1, 500);
        assertThat(proxy.queries).hasSizeBetween(50, 80);
        assertThat(proxy.mostInFlight).hasValue(1);
        assertThat(proxy.authorization).isEqualTo("Bearer open-sesame");
    }

    @Test
    @Order(2)
    void shortRunNeedsNoQueryAndOneWithoutTimesIsSetAside() {
        var topic = weir.topics().statsRequests();
        weir.log()
                .append(
                        topic,
                        "a",
                        new StatsRequest(EndedRuns.of("alpha", 501, START, END)
                                .setEndTime(null)
                                .build()));
        weir.log()
                .append(
                        topic,
                        "b",
                        new StatsRequest(
                                EndedRuns.of("alpha", 502, START, START + 59).build()));

        until(() -> JobSummary.SHORT.equals(summaries().get(502L)));
        until(() -> weir.read(weir.topics().rejected()).size() == 1);
        assertThat(proxy.queries).isEmpty();
    }

    @Test
    @Order(3)
    void poisonedRunHoldsUpNothingAndIsTriedAgain() {
        proxy.inject(query -> query.contains("jobid=\"607\"")
                ? new Reply(422, "{\"status\":\"error\",\"error\":\"query would load too many samples\"}")
                : null);
        request(weir.topics().statsRequests(), 600, 639);

        awaitRight(600, 606);
        awaitRight(608, 639);
        assertThat(summaries()).doesNotContainKey(607L);

        proxy.heal();
        awaitRight(607, 607);
    }

    @Test
    @Order(4)
    void answerThatIsNotWholeNeverBecomesNone() {
        String empty = "\"status\":\"success\",\"data\":{\"resultType\":\"vector\",\"result\":[]}";
        Reply[] replies = {
            new Reply(200, "<html>Please log in</html>"),
            new Reply(200, "{" + empty + ",\"warnings\":[\"remote read failed\"]}"),
            new Reply(200, "{" + empty),
            new Reply(200, "{}"),
            new Reply(503, "Service Unavailable")
        };
        var sent = new AtomicInteger();
        // Trivial queries work throughout, so every one of these replies is to a query about runs.
        proxy.inject(query -> query.contains("max_over_time") && sent.get() < replies.length
                ? replies[sent.getAndIncrement()]
                : null);
        request(weir.topics().statsRequests(), 650, 669);

        awaitRight(650, 669);
        assertThat(sent).hasValue(replies.length);
    }

    @Test
    @Order(5)
    void serverWithoutTheAtModifierIsAskedJobByJob() {
        proxy.inject(query -> query.contains(" @ ")
                ? new Reply(400, "{\"status\":\"error\",\"error\":\"@ modifier is disabled\"}")
                : null);
        request(weir.topics().statsRequests(), 700, 707);

        awaitRight(700, 707);
        assertThat(proxy.queries).filteredOn(query -> query.contains(" @ ")).hasSizeLessThanOrEqualTo(4);
    }

    @Test
    @Order(6)
    void runThatWasPutOffSurvivesARestart() {
        proxy.inject(query -> query.contains("jobid=\"800\"") ? new Reply(500, "no") : null);
        request(weir.topics().statsRequests(), 800, 803);
        awaitRight(801, 803);

        weir.stop();
        proxy.heal();
        weir.start();

        awaitRight(800, 800);
    }

    @Test
    @Order(7)
    void runThatStaysTooHeavyIsSetAsideWithTheServersReason() {
        proxy.inject(query -> query.contains("jobid=\"850\"")
                ? new Reply(422, "{\"status\":\"error\",\"error\":\"query would load too many samples\"}")
                : null);

        request(weir.topics().statsRequests(), 850, 850);

        until(() -> {
            CLOCK.shift(Duration.ofMinutes(4));
            return weir.read(weir.topics().rejected()).stream()
                    .anyMatch(entry -> entry.value().getReason().matches(".*too heavy.*too many samples"));
        });
        assertThat(summaries()).doesNotContainKey(850L);
        assertThat(weir.service().monitoring().upstream("prometheus", null).isUp())
                .isTrue();
        assertThat(proxy.queries)
                .filteredOn(query -> query.contains("jobid=\"850\""))
                .hasSizeLessThanOrEqualTo(11);
    }

    @Test
    @Order(8)
    void jobThatEndsNowIsServedAheadOf50000InTheBacklog() {
        var release = new CountDownLatch(1);
        var served = new AtomicBoolean();
        proxy.inject(query -> {
            release.await();
            // Nothing is learnt from working through the rest of the backlog.
            return served.getAndSet(served.get() || query.contains("jobid=\"900\"")) ? new Reply(503, "enough") : null;
        });
        request(weir.topics().statsBacklog(), 100_000, 149_999);
        until(() -> proxy.queries.size() == 1);

        request(weir.topics().statsRequests(), 900, 900);
        release.countDown();

        awaitRight(900, 900);
        // One batch was in flight. Kafka may take a moment more to hand the request to the worker.
        assertThat(proxy.queries.stream()
                        .takeWhile(query -> !query.contains("jobid=\"900\""))
                        .count())
                .isBetween(1L, 10L);
        assertThat(proxy.mostInFlight).hasValue(1);
    }

    private static void request(Topic<StatsRequest> topic, long first, long last) {
        for (long job = first; job <= last; job++) {
            var run = EndedRuns.of("alpha", job, START, END).build();
            weir.log().append(topic, run.getRunKey(), new StatsRequest(run));
        }
        weir.log().flush();
    }

    private static void awaitRight(long first, long last) {
        until(() -> summaries().keySet().stream()
                        .filter(job -> job >= first && job <= last)
                        .count()
                == last - first + 1);
        var summaries = summaries();
        for (long job = first; job <= last; job++) {
            assertThat(JobSummary.decode(summaries.get(job)).map(summary -> summary.total(Measure.USED_MEMORY)))
                    .as("job %d", job)
                    .contains((double) (job << 20));
        }
    }

    private static Map<Long, String> summaries() {
        var summaries = new HashMap<Long, String>();
        for (var entry : weir.read(weir.topics().events())) {
            if (entry.value().getBody() instanceof StatsSummary summary) {
                summaries.putIfAbsent(entry.value().getJobId(), summary.getSummary());
            }
        }
        return summaries;
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(200)).until(condition);
    }
}
