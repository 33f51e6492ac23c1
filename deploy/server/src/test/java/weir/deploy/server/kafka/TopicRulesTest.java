package weir.deploy.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.Topic;
import weir.schemas.Topics;

class TopicRulesTest {
    private final Topics topics = new Topics("weir.");
    private final TopicRules rules = new TopicRules(topics, Duration.ofDays(100));

    @Test
    void weirsOwnSettingsRaiseNoProblem() {
        assertThat(topics.all())
                .allSatisfy(topic -> assertThat(
                                rules.problems(topic, topic.singlePartition() ? 1 : 4, 4, rules.settings(topic, 3)))
                        .isEmpty());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        usage  | 4 | cleanup.policy=delete retention.ms=604800000   | true  | cleanup.policy=compact
        usage  | 4 | cleanup.policy=delete retention.bytes=1000     | true  | kept for good
        events | 4 | cleanup.policy=compact                         | true  | cleanup.policy=delete
        events | 4 | retention.ms=604800000                         | false | kept for 7 days
        events | 4 | retention.bytes=1000                           | false | retention.bytes=-1
        events | 4 | message.timestamp.type=LogAppendTime           | false | CreateTime
        jobs   | 6 | cleanup.policy=compact                         | true  | has 6 partitions
        outbox | 4 | retention.ms=-1                                | true  | one partition
        """)
    void topicThatWouldLoseDataIsNamed(String name, int partitions, String settings, boolean isFatal, String words) {
        Topic<?> topic = topics.all().stream()
                .filter(each -> each.name().equals("weir." + name))
                .findFirst()
                .orElseThrow();

        assertThat(rules.problems(
                        topic,
                        partitions,
                        4,
                        Splitter.on(' ').withKeyValueSeparator('=').split(settings)))
                .singleElement()
                .satisfies(problem -> {
                    assertThat(problem.isFatal()).isEqualTo(isFatal);
                    assertThat(problem.detail() + "; " + problem.remedy()).contains(topic.name(), words);
                });
    }

    @Test
    void twoOfThreeCopiesMustAcknowledgeStreamsTopicsToo() {
        assertThat(TopicRules.streamsSettings(3)).containsEntry("min.insync.replicas", "2");
    }
}
