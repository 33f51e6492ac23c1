package weir.deploy.standins.squeue;

import java.util.List;
import java.util.Map;

/** One call of squeue. */
record SqueueCase(String user, Map<String, String> environment, List<String> arguments) {
    static SqueueCase of(String user, String... arguments) {
        return new SqueueCase(user, Map.of(), List.of(arguments));
    }
}
