package weir.connectors.runtime.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.MemoryTopic;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topics;
import weir.schemas.avro.Rejected;

class TopicFollowerTest {
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private final MemoryTopic topic = new MemoryTopic(2);
    private final List<String> view = new CopyOnWriteArrayList<>();
    private final Workers workers = new Workers();

    @AfterEach
    void stop() throws InterruptedException {
        workers.stop(PATIENCE);
    }

    @Test
    void viewGoesOnFromWhatItHoldsAndPassesDamagedRecords() throws InterruptedException {
        topic.append(0, "old", "a", "damaged");
        topic.append(1, "b");
        var follower = follower(Map.of(0, 1L), this::apply);
        assertThat(follower.lag()).contains(3L);

        workers.start("view", follower::run);

        assertThat(follower.awaitCommitted(PATIENCE)).isTrue();
        assertThat(view).containsExactlyInAnyOrder("a", "b");
        assertThat(follower.lag()).contains(0L);
    }

    @Test
    void batchThatTheViewFailedOnComesAgain() throws InterruptedException {
        topic.append(0, "a");
        var tries = new AtomicInteger();
        var follower = follower(Map.of(), (entries, next) -> {
            if (tries.incrementAndGet() == 1) {
                throw new AssertionError("the disk hiccuped");
            }
            apply(entries, next);
        });

        workers.start("view", follower::run);

        assertThat(follower.awaitWritten(PATIENCE)).isTrue();
        assertThat(view).containsExactly("a");
        assertThat(workers.failures()).containsEntry("view", "1 so far, last: the disk hiccuped");
    }

    @Test
    void waitEndsWhenTheViewIsBehindOrKafkaIsAway() throws InterruptedException {
        var follower = follower(Map.of(), this::apply);
        assertThat(follower.awaitCommitted(Duration.ZERO)).isTrue();

        topic.answers = false;
        assertThat(follower.awaitCommitted(PATIENCE)).isFalse();
        assertThat(follower.lag()).isEmpty();

        topic.answers = true;
        topic.append(0, "a");
        assertThat(follower.awaitCommitted(Duration.ofMillis(1))).isFalse();
    }

    private TopicFollower<Rejected> follower(Map<Integer, Long> from, TopicFollower.View<Rejected> into) {
        return new TopicFollower<>(topic.log(), new Topics("").rejected(), from, into);
    }

    private void apply(List<TopicRecord<Rejected>> entries, Map<Integer, Long> next) {
        entries.forEach(entry -> view.add(entry.key()));
    }
}
