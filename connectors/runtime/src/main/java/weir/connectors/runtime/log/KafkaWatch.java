package weir.connectors.runtime.log;

import java.io.IOException;
import java.time.Duration;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.text.Causes;

/** Notices when Kafka goes away and comes back. Kafka's own clients would say so every second. */
public record KafkaWatch(Admin admin, Upstream kafka) {
    private static final Duration INTERVAL = Duration.ofSeconds(5);

    public void run() throws InterruptedException {
        kafka.watch(INTERVAL, () -> {
            try {
                return KafkaCalls.countBrokers(admin);
            } catch (RetriableException e) {
                throw new IOException("does not answer");
            } catch (AuthenticationException | AuthorizationException e) {
                throw new IOException("refuses Weir: " + Causes.of(e));
            }
        });
    }
}
