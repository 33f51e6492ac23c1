package weir.connectors.log;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;

/** Waits for the admin client's answers, and throws their own exceptions instead of wrappers. */
public final class KafkaAnswers {
    private KafkaAnswers() {}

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
    public static <T> T insist(Supplier<KafkaFuture<T>> question) {
        while (true) {
            try {
                return await(question.get());
            } catch (RetriableException e) {
                pause(Duration.ofMillis(200));
            }
        }
    }

    /** Sleeps, and takes an interrupt the way Kafka's clients do. */
    public static void pause(Duration duration) {
        try {
            Thread.sleep(duration.toMillis());
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }
}
