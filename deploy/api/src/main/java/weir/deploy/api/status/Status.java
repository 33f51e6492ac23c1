package weir.deploy.api.status;

import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import java.util.List;
import java.util.Map;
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
        long uptimeSeconds,
        List<String> roles,
        boolean shadow,
        String kafka,
        List<GroupLag> lag,
        Map<String, Long> queues,
        List<Pace> throttles,
        SetAside rejected,
        Map<String, String> workerFailures,
        Map<String, Object> details) {

    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    record Pace(String name, String rate, long calls, double restSeconds) {}

    record SetAside(long count, List<Rejection> latest) {}
}
