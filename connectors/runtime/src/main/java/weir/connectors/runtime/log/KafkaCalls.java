package weir.connectors.runtime.log;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import weir.connectors.runtime.retry.Retry;

/** Waits for the admin client's answers, and throws their own exceptions instead of wrappers. */
public final class KafkaCalls {
    private static final int PROBE_MILLIS = 15_000;
    private static final Duration PAUSE = Duration.ofMillis(200);

    private KafkaCalls() {}

    public static <T> T await(KafkaFuture<T> answer) {
        try {
            return answer.get();
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
        }
    }

    /** Asks again for as long as the failure is one that passes, such as an outage. */
    public static <T> T untilAnswered(Supplier<KafkaFuture<T>> question) {
        return Retry.call(
                () -> await(question.get()), (failure, count) -> failure instanceof RetriableException ? PAUSE : null);
    }

    /** The number of brokers alive, or an exception within some seconds. */
    public static int countBrokers(Admin admin) {
        return await(admin.describeCluster(new DescribeClusterOptions().timeoutMs(PROBE_MILLIS))
                        .nodes())
                .size();
    }

    /**
     * A topic that exists already, as when another instance was first, is left as it is. Settings that the broker refuses
     * are left out, since an older one lacks some and a managed one forbids some.
     */
    public static void createTopics(Admin admin, List<NewTopic> topics) {
        Map<String, KafkaFuture<Void>> creations = admin.createTopics(topics).values();
        for (NewTopic topic : topics) {
            if (!isTaken(requireNonNull(creations.get(topic.name())))) {
                await(admin.createTopics(List.of(with(topic, acceptedSettings(admin, topic))))
                        .all());
            }
        }
    }

    /** Those of a new topic's settings that the broker would take. It creates nothing. */
    public static Map<String, String> acceptedSettings(Admin admin, NewTopic topic) {
        Predicate<Map<String, String>> accepts = settings ->
                isTaken(admin.createTopics(List.of(with(topic, settings)), new CreateTopicsOptions().validateOnly(true))
                        .all());
        return accepts.test(topic.configs())
                ? topic.configs()
                : Map.copyOf(Maps.filterEntries(topic.configs(), setting -> accepts.test(Map.ofEntries(setting))));
    }

    /** False if the broker refused a setting. */
    public static boolean isTaken(KafkaFuture<Void> change) {
        try {
            await(change);
            return true;
        } catch (TopicExistsException e) {
            return true;
        } catch (AuthenticationException | AuthorizationException | InvalidReplicationFactorException e) {
            throw e;
        } catch (InvalidConfigurationException | InvalidRequestException | PolicyViolationException e) {
            return false;
        }
    }

    private static NewTopic with(NewTopic topic, Map<String, String> settings) {
        return new NewTopic(topic.name(), topic.numPartitions(), topic.replicationFactor()).configs(settings);
    }
}
