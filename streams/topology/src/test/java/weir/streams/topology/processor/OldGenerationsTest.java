package weir.streams.topology.processor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.internals.KafkaFutureImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OldGenerationsTest {
    private static final String OLD = "weir.ledger-job-histories-changelog";

    @Test
    void missingRightIsReportedAndLocalStateStillGoes(@TempDir Path state) throws IOException {
        Files.createDirectories(state.resolve("weir.ledger/0_0"));
        Files.createDirectories(state.resolve("weir.ledger-7"));

        var trouble = new OldGenerations(denyingDeletion(), state, Set.of("weir.ledger", OLD)::contains).discard();

        assertThat(trouble.orElseThrow()).contains("does not let Weir delete " + OLD, "Delete");
        assertThat(state.toFile().list()).containsExactly("weir.ledger-7");
    }

    /** Kafka hides the constructors of its results. */
    private static Admin denyingDeletion() {
        var denied = new KafkaFutureImpl<Void>();
        denied.completeExceptionally(new TopicAuthorizationException(Set.of(OLD)));
        Map<String, Object> answers = Map.of(
                "listTopics", KafkaFuture.completedFuture(Map.of(OLD, new TopicListing(OLD, Uuid.randomUuid(), false))),
                "listGroups", KafkaFuture.completedFuture(List.of()),
                "deleteTopics", Map.of(OLD, denied),
                "deleteConsumerGroups", Map.of());
        return Reflection.newProxy(Admin.class, (proxy, method, args) -> {
            var constructor = method.getReturnType().getDeclaredConstructors()[0];
            constructor.setAccessible(true);
            Object answer = answers.get(method.getName());
            return constructor.getParameterCount() == 1
                    ? constructor.newInstance(answer)
                    : constructor.newInstance(null, answer);
        });
    }
}
