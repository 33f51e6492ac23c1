package weir.deploy.api.status;

import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import jakarta.mail.Part;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;
import weir.deploy.api.rejected.Rejection;

/**
 * What {@code weir status} shows. Lag, queues and rejections concern the whole deployment; the rest, one process.
 *
 * @param queues by topic, the records that wait for its slowest worker
 * @param details the lines that workers and views add
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
record Status(
        String version,
        boolean ready,
        List<String> waitingFor,
        boolean degraded,
        List<Part> health,
        long uptimeSeconds,
        List<String> roles,
        boolean shadow,
        String kafka,
        List<GroupLag> lag,
        Map<String, Long> queues,
        List<ThrottleState> throttles,
        Rejected rejected,
        Map<String, String> workerFailures,
        Map<String, Object> details) {

    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    record ThrottleState(String name, String rate, long calls, double restSeconds) {}

    /** The cause, and its time in epoch seconds, are null while the part is up. */
    record Part(
            String kind,
            String name,
            String title,
            boolean up,
            @Nullable String cause,
            @Nullable Long since) {
        static Part of(Health.Reading part) {
            HealthPart.Trouble trouble = part.trouble();
            return new Part(
                    part.kind().label(),
                    part.name(),
                    part.title(),
                    part.isUp(),
                    trouble == null ? null : trouble.cause(),
                    trouble == null ? null : trouble.since().getEpochSecond());
        }
    }

    record Rejected(long count, List<Rejection> latest) {}
}
