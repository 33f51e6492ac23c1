package weir.connectors.runtime.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.MemoryTopic;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;

class RetryQueueTest {
    private final MemoryTopic topic = new MemoryTopic(1);
    private final GroupConsumer<String> consumer = topic.join(0);
    private final RetryQueue<String> retries = new RetryQueue<>(
            consumer,
            entry -> topic.append(0, entry.key()),
            new Backoff(Duration.ofMinutes(4), Duration.ofHours(1)),
            () -> topic.now);

    @Test
    void entryIsOfferedLaterEachTime() {
        retries.postpone(take("stuck").get(0));

        assertThat(dueAfterMinutes(3)).isEmpty();
        retries.postpone(dueAfterMinutes(1).get(0));
        assertThat(dueAfterMinutes(7)).isEmpty();
        assertThat(dueAfterMinutes(1))
                .singleElement()
                .extracting(retries::failures)
                .isEqualTo(2);
        assertThat(take()).as("nothing lies behind it, so it has not moved").isEmpty();
    }

    @Test
    void entryThatHoldsBackTheCommitMovesToTheEndAndKeepsItsDelay() {
        var entries = take("stuck", "fine");
        retries.postpone(entries.get(0));
        retries.done(entries.get(1));
        retries.postpone(dueAfterMinutes(4).get(0));
        consumer.commit();
        assertThat(topic.committed).containsEntry(0, 0L);

        assertThat(dueAfterMinutes(2)).isEmpty();
        assertThat(take()).isEmpty();
        consumer.commit();

        assertThat(topic.committed).containsEntry(0, 2L);
        assertThat(dueAfterMinutes(6))
                .extracting(TopicRecord::key, TopicRecord::offset)
                .containsExactly(tuple("stuck", 2L));
    }

    private List<TopicRecord<String>> take(String... appended) {
        topic.append(0, appended);
        return retries.admit(consumer.poll(10, Duration.ZERO));
    }

    private List<TopicRecord<String>> dueAfterMinutes(int minutes) {
        topic.now = topic.now.plus(Duration.ofMinutes(minutes));
        return retries.takeDue(10);
    }
}
