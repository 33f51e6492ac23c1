package weir.connectors.notify.outbox;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.reflect.Reflection;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.status.Monitoring;
import weir.schemas.Topics;
import weir.schemas.avro.Notice;

class ConnectionsTest {
    static final OutboxSettings LIMITS = new OutboxSettings(
            Rate.perSecond(1_000_000),
            0,
            Duration.ofMinutes(10),
            Duration.ZERO,
            new Backoff(Duration.ofMillis(1), Duration.ofMillis(1)),
            Duration.ofDays(4),
            1 << 26);
    private static final int CONNECTIONS = 8;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final List<Long> finished = new CopyOnWriteArrayList<>();
    private final RecipientScheduler scheduler = new RecipientScheduler(LIMITS, true, finished::add);
    private final Map<String, List<Long>> arrivals = new ConcurrentHashMap<>();
    private final Map<Thread, Integer> withoutReceipt = new ConcurrentHashMap<>();
    private final AtomicInteger mostWithoutReceipt = new AtomicInteger();
    private final AtomicInteger written = new AtomicInteger();
    private final Semaphore answers = new Semaphore(0);
    private final Connections connections = connections();
    private volatile boolean kafkaRefuses;

    @AfterEach
    void stop() {
        answers.release(10_000);
        connections.stop();
    }

    @Test
    void eightAreInFlightWhileTheNextEightAreWritten() {
        add(100, job -> "user" + job);
        await().atMost(PATIENCE)
                .until(() -> answers.getQueueLength() == CONNECTIONS && written.get() == 2 * CONNECTIONS);
        assertThat(arrivals).hasSize(CONNECTIONS);
        assertThat(finished).isEmpty();
    }

    @Test
    void eachRecipientKeepsTheirOrderAndEachConnectionStoresItsReceiptFirst() {
        var random = new Random(15);
        answers.release(10_000);
        add(1000, job -> "user" + random.nextInt(12) + (job % 5 == 0 ? ",chief" : ""));
        await().atMost(PATIENCE).until(() -> finished.size() == 1000);
        assertThat(arrivals)
                .hasSize(13)
                .allSatisfy((recipient, jobs) -> assertThat(jobs).isSorted().doesNotHaveDuplicates());
        assertThat(arrivals.values().stream().mapToInt(List::size).sum()).isEqualTo(1200);
        assertThat(mostWithoutReceipt).hasValue(1);
    }

    @Test
    void stopWaitsForTheReceiptsOfWhatIsInFlightAndBeginsNothing() throws InterruptedException {
        add(100, job -> "user" + job);
        await().atMost(PATIENCE).until(() -> answers.getQueueLength() == CONNECTIONS);
        var stopper = new Thread(connections::stop);
        stopper.start();
        await().atMost(PATIENCE).until(() -> stopper.getState() == Thread.State.WAITING);
        answers.release(100);
        stopper.join();
        assertThat(finished).hasSize(CONNECTIONS);
    }

    @Test
    void receiptThatKafkaRefusesStopsAllAndFinishesNothing() {
        kafkaRefuses = true;
        answers.release(100);
        add(100, job -> "user" + job);
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThatThrownBy(connections::throwFailure).hasRootCauseMessage("refused"));
        connections.stop();
        assertThat(arrivals).hasSizeLessThanOrEqualTo(CONNECTIONS);
        assertThat(finished).isEmpty();
    }

    private void add(int count, IntFunction<String> recipients) {
        for (int job = 0; job < count; job++) {
            String to = recipients.apply(job);
            scheduler.add(
                    job,
                    SampleNotices.ended(to, SampleNotices.completed(job)),
                    List.of(to.split(",")),
                    name -> true,
                    Instant.now());
        }
        connections.start();
    }

    private Connections connections() {
        Clock clock = Clock.systemUTC();
        var monitoring = new Monitoring(clock);
        var topics = new Topics("");
        TopicLog log = Reflection.newProxy(TopicLog.class, (proxy, method, args) -> {
            if (method.getName().equals("flush")) {
                checkState(!kafkaRefuses, "refused");
                withoutReceipt.remove(Thread.currentThread());
            }
            return method.getName().equals("topics") ? topics : null;
        });
        DeliveryChannel channel =
                Reflection.newProxy(DeliveryChannel.class, (proxy, method, args) -> switch (method.getName()) {
                    case "kind" -> "mail";
                    case "connections" -> CONNECTIONS;
                    case "write" -> write((Notice) args[1]);
                    default -> null;
                });
        var route =
                new RouteState(LIMITS.rate(), CONNECTIONS, true, monitoring.upstream("mail", RouteState.OUTAGE), clock);
        return new Connections(
                channel,
                scheduler,
                route,
                new Sender(log, channel, scheduler, route, clock, new DeliveryCounters("mail", monitoring)),
                clock);
    }

    private DeliveryChannel.Draft write(Notice notice) {
        written.incrementAndGet();
        return (connection, recipients) -> {
            mostWithoutReceipt.accumulateAndGet(
                    withoutReceipt.merge(Thread.currentThread(), 1, Integer::sum), Math::max);
            recipients.forEach(name -> arrivals.computeIfAbsent(name, key -> new CopyOnWriteArrayList<>())
                    .add(notice.getRequest().getJobId()));
            answers.acquireUninterruptibly();
            return SendAttempt.of("subject", recipients, new SendResult(SendResult.Verdict.ACCEPTED, "250 Ok"));
        };
    }
}
