package weir.connectors.runtime.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.MemoryTopic;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;

class BatchWorkerTest {
    private final MemoryTopic topic = new MemoryTopic(1);
    private final InstantSource clock = () -> topic.now;
    private final Upstream upstream =
            new Upstream("the server", new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30)), clock);
    private final BatchWorker<String> worker = new BatchWorker<>(() -> topic.join(0), Handler::new, upstream, clock);
    private final List<List<String>> calls = new ArrayList<>();
    private final List<Instant> callTimes = new ArrayList<>();
    private final List<String> served = new ArrayList<>();
    private final Throttle throttle = new Throttle(Rate.perSecond(10), clock.withZone(ZoneOffset.UTC));
    private Predicate<List<String>> fails = batch -> false;

    @Test
    void entriesAreServedInBatchesAtTheRateAndCommitted() {
        topic.append(0, "a", "b", "c", "d", "e", "f");

        runFor(Duration.ofSeconds(5));

        assertThat(calls).containsExactly(List.of("a", "b", "c", "d"), List.of("e", "f"));
        assertThat(Duration.between(callTimes.get(0), callTimes.get(1))).isEqualTo(Duration.ofMillis(100));
        assertThat(topic.committed).containsEntry(0, 6L);
    }

    @Test
    void outageIsTriedEverLessOftenAndLosesNothing() {
        topic.append(0, "a", "b", "c", "d", "e");
        Instant back = topic.now.plus(Duration.ofMinutes(10));
        fails = batch -> topic.now.isBefore(back);

        runFor(Duration.ofMinutes(9));
        assertThat(upstream.trouble()).contains("it hung up");
        assertThat(topic.committed).containsEntry(0, 0L);
        assertThat(calls).hasSizeBetween(18, 28);

        runFor(Duration.ofMinutes(2));
        assertThat(upstream.isUp()).isTrue();
        assertThat(served).containsExactly("a", "b", "c", "d", "e");
        assertThat(topic.committed).containsEntry(0, 5L);
    }

    @Test
    void batchThatFailsIsHalvedUntilTheBadEntryIsAloneAndThatHoldsBackTheCommit() {
        topic.append(0, "a", "b", "bad", "d");
        fails = batch -> batch.contains("bad");

        runFor(Duration.ofMinutes(1));

        assertThat(calls)
                .containsExactly(
                        List.of("a", "b", "bad", "d"),
                        List.of("a", "b"),
                        List.of("bad", "d"),
                        List.of("bad"),
                        List.of("d"));
        assertThat(topic.committed).containsEntry(0, 2L);
    }

    @Test
    void entriesInHandAreDroppedWithTheirPartitionAndTheLeaseGoesToo() {
        topic.append(0, "a");
        fails = batch -> true;
        var held = new ArrayList<Boolean>();
        var steps = new ArrayDeque<Runnable>(List.of(
                () -> {
                    fails = batch -> false;
                    topic.rebalance();
                },
                () -> assertThat(served).isEmpty(),
                () -> topic.rebalance(0),
                () -> {}));
        var due = new AtomicReference<>(topic.now.plusSeconds(10));

        worker.runWhile(() -> {
            if (topic.now.isAfter(due.get())) {
                due.set(topic.now.plusSeconds(60));
                held.add(worker.lease().isHeld());
                steps.remove().run();
            }
            return !steps.isEmpty();
        });

        assertThat(held).containsExactly(true, false, false, true);
        assertThat(served).containsExactly("a");
        assertThat(worker.lease().isHeld()).isFalse();
    }

    @Test
    void interruptCommitsWhatIsDone() {
        topic.append(0, "a", "b", "c", "d", "e");
        fails = batch -> {
            Thread.currentThread().interrupt();
            return false;
        };

        worker.run();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(topic.committed).containsEntry(0, 4L);
    }

    @Test
    void faultOfOurOwnEndsTheRunAndItsEntriesComeAgain() {
        topic.append(0, "a");
        fails = batch -> {
            throw new IllegalStateException("a bug");
        };
        assertThatThrownBy(worker::run).hasMessage("a bug");

        fails = batch -> false;
        runFor(Duration.ofSeconds(1));

        assertThat(served).containsExactly("a");
    }

    private void runFor(Duration duration) {
        Instant end = topic.now.plus(duration);
        worker.runWhile(() -> topic.now.isBefore(end));
    }

    private final class Handler implements BatchHandler<String> {
        private final GroupConsumer<String> consumer;
        private final BatchQueue<TopicRecord<String>> batches = new BatchQueue<>();

        Handler(GroupConsumer<String> consumer) {
            this.consumer = consumer;
        }

        @Override
        public int room() {
            return batches.isEmpty() ? 4 : 0;
        }

        @Override
        public void add(List<TopicRecord<String>> entries) {
            batches.add(entries);
        }

        @Override
        public boolean isReady() {
            return !batches.isEmpty();
        }

        @Override
        public Duration takeTurn() {
            return throttle.tryAcquire();
        }

        @Override
        public boolean serve() throws IOException, InterruptedException {
            batches.serveFirst(this::call, entry -> entry.key().equals("bad"));
            return true;
        }

        private void call(List<TopicRecord<String>> batch) throws IOException {
            List<String> keys = batch.stream().map(TopicRecord::key).toList();
            calls.add(keys);
            callTimes.add(topic.now);
            if (fails.test(keys)) {
                throw new IOException("it hung up");
            }
            served.addAll(keys);
            batch.forEach(entry -> consumer.done(entry.position()));
        }
    }

    @Test
    void callsOnOtherThreadsEndBeforeThePartitionIsCommittedAndGivenUp() {
        topic.append(0, "a");
        var polls = new AtomicInteger();
        new BatchWorker<String>(
                        () -> topic.join(0),
                        consumer -> new BatchHandler<>() {
                            private final List<TopicRecord<String>> inFlight = new ArrayList<>();

                            @Override
                            public int room() {
                                return 1;
                            }

                            @Override
                            public void add(List<TopicRecord<String>> entries) {
                                inFlight.addAll(entries);
                            }

                            @Override
                            public boolean isReady() {
                                return false;
                            }

                            @Override
                            public boolean serve() {
                                return false;
                            }

                            @Override
                            public void endCalls() {
                                inFlight.forEach(entry -> consumer.done(entry.position()));
                            }
                        },
                        new Monitoring(Clock.systemUTC()).upstream("unused", new Backoff(Duration.ZERO, Duration.ZERO)),
                        () -> topic.now)
                .runWhile(() -> {
                    if (polls.incrementAndGet() == 3) {
                        assertThat(topic.committed).doesNotContainEntry(0, 1L);
                        topic.rebalance();
                        assertThat(topic.committed).containsEntry(0, 1L);
                    }
                    return polls.get() < 4;
                });
    }
}
