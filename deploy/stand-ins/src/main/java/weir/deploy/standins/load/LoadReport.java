package weir.deploy.standins.load;

import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Who loads Slurm. Every list has the largest first. Calls count from this process's start, and RPCs from slurmctld's
 * start or the last {@code sdiag -r}.
 *
 * @param since when this process started, in epoch seconds
 * @param rpcs null while sdiag's figures are unknown, as are a user's
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
public record LoadReport(
        long since,
        long answered,
        long handedOver,
        @Nullable Long rpcs,
        List<User> users,
        List<Cause> reasons,
        List<RpcType> rpcTypes,
        Trial trial) {

    /** @param reasons the calls that were handed over, by reason */
    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    public record User(
            String user,
            long answered,
            long handedOver,
            Map<String, Long> reasons,
            @Nullable Long rpcs,
            @Nullable Double rpcSeconds) {}

    /** @param latest what the last such call's {@code WEIR_EXPLAIN} would have said */
    public record Cause(String command, String reason, long calls, String latest) {}

    /** Its seconds are those that slurmctld spent on them. */
    public record RpcType(String type, long rpcs, double seconds) {}

    /** What the trial has found, which stays when it is turned off. */
    public record Trial(boolean on, long same, long different, long undecided, List<Trials.Difference> differences) {}
}
