package weir.deploy.status;

import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.deploy.config.Causes;
import weir.deploy.kafka.Kafka;

/** Notices when Kafka goes away and comes back, and says so once each time. Kafka's own clients would say it every second. */
final class KafkaWatch {
    private static final Logger log = LoggerFactory.getLogger(KafkaWatch.class);
    private static final Duration INTERVAL = Duration.ofSeconds(5);

    private final Admin admin;
    private volatile @Nullable String trouble;

    KafkaWatch(Admin admin) {
        this.admin = admin;
    }

    void run() throws InterruptedException {
        while (true) {
            Thread.sleep(trouble == null ? INTERVAL.toMillis() : 500);
            try {
                Kafka.countBrokers(admin);
                if (trouble != null) {
                    log.info("Kafka answers again");
                }
                trouble = null;
            } catch (RetriableException | AuthenticationException | AuthorizationException e) {
                String now = e instanceof RetriableException ? "does not answer" : "refuses Weir: " + Causes.of(e);
                if (trouble == null) {
                    log.warn("Kafka {}; work waits until it is back", now);
                }
                trouble = now;
            }
        }
    }

    Optional<String> trouble() {
        return Optional.ofNullable(trouble);
    }
}
