package weir.connectors.runtime.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class GroupConsumerTest {
    private final MemoryTopic topic = new MemoryTopic(2);

    @Test
    void commitStopsAtTheOldestOpenEntry() {
        topic.append(0, "a", "b", "c", "d");
        var consumer = topic.join(0);
        var entries = poll(consumer);

        List.of(0, 2, 3).forEach(at -> consumer.done(entries.get(at).position()));
        consumer.commit();
        assertThat(topic.committed).containsEntry(0, 1L);

        consumer.done(entries.get(1).position());
        consumer.commit();
        assertThat(topic.committed).containsEntry(0, 4L);
    }

    @Test
    void entriesThatWereFetchedAndNotHandedOverAreNotCommitted() {
        topic.append(0, "a", "b", "c");
        var consumer = topic.join(0);

        consumer.done(consumer.poll(1, Duration.ZERO).get(0).position());
        consumer.commit();

        assertThat(topic.committed).containsEntry(0, 1L);
    }

    @Test
    void whatAnEntryCausedIsFlushedFirstAndNothingIsCommittedTwice() {
        topic.append(0, "a");
        var consumer = topic.join(0);

        consumer.done(poll(consumer).get(0).position());
        consumer.commit();
        consumer.commit();

        assertThat(topic.calls).containsExactly("flush", "commit 0@1");
    }

    @Test
    void entryWhoseResultKafkaRefusedComesAgain() {
        topic.append(0, "a");
        topic.flushFails = new KafkaException("refused");
        try (var consumer = topic.join(0)) {
            consumer.done(poll(consumer).get(0).position());
            assertThatThrownBy(consumer::commit).hasMessage("refused");
            topic.flushFails = null;
        }

        assertThat(poll(topic.join(0))).extracting(TopicRecord::key).containsExactly("a");
    }

    @Test
    void commitThatFailsInAnOutageIsMadeUpForByTheNext() {
        topic.append(0, "a");
        var consumer = topic.join(0);
        consumer.done(poll(consumer).get(0).position());

        topic.commitFails = new TimeoutException();
        consumer.commit();
        assertThat(topic.committed).isEmpty();

        topic.commitFails = null;
        consumer.commit();
        assertThat(topic.committed).containsEntry(0, 1L);
    }

    @Test
    void damagedRecordIsRejectedAndCommittedPast() {
        topic.append(0, "a", "damaged");
        var consumer = topic.join(0);

        assertThat(poll(consumer)).singleElement().satisfies(entry -> consumer.done(entry.position()));
        consumer.commit();

        assertThat(topic.calls).startsWith("reject work-0@1", "flush").endsWith("commit 0@2");
    }

    @Test
    void partitionThatLeavesIsCommittedAndOneThatStaysStartsAgainAtItsOldestOpenEntry() {
        topic.append(0, "a", "b", "c");
        topic.append(1, "x", "y");
        var consumer = topic.join(0, 1);
        poll(consumer).stream()
                .filter(entry -> Set.of("a", "c", "x").contains(entry.key()))
                .forEach(entry -> consumer.done(entry.position()));

        topic.rebalance(0);

        assertThat(topic.committed).isEqualTo(Map.of(0, 1L, 1, 1L));
        assertThat(consumer.wasRevoked()).isTrue();
        assertThat(consumer.wasRevoked()).isFalse();
        assertThat(poll(consumer)).extracting(TopicRecord::key).containsExactly("b", "c");
    }

    @Test
    void entryOfALostPartitionCannotBeCommitted() {
        topic.append(0, "a");
        var consumer = topic.join(0);
        var entry = poll(consumer).get(0);

        topic.rebalance();
        consumer.done(entry.position());
        consumer.commit();

        assertThat(consumer.isAssigned()).isFalse();
        assertThat(topic.committed).containsEntry(0, 0L);
    }

    @Test
    void waitingWithoutRoomTakesAndLosesNothing() {
        topic.append(0, "a");
        var consumer = topic.join(0);

        assertThat(consumer.poll(0, Duration.ofSeconds(1))).isEmpty();
        assertThat(consumer.hasReached(Map.of(0, 1L))).isFalse();

        assertThat(poll(consumer)).extracting(TopicRecord::key).containsExactly("a");
        assertThat(consumer.hasReached(Map.of(0, 1L))).isTrue();
    }

    private static List<TopicRecord<String>> poll(GroupConsumer<String> consumer) {
        return consumer.poll(100, Duration.ZERO);
    }
}
