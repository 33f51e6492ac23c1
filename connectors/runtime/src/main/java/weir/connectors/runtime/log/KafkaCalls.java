package weir.connectors.runtime.log;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.slf4j.LoggerFactory;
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

    /** A topic that exists already, as when another instance was first, is left as it is. */
    public static void createTopics(Admin admin, List<NewTopic> topics) {
        for (KafkaFuture<Void> creation : admin.createTopics(topics).values().values()) {
            try {
                await(creation);
            } catch (TopicExistsException e) {
                LoggerFactory.getLogger(KafkaCalls.class).debug("A topic was there already", e);
            }
        }
    }
}
