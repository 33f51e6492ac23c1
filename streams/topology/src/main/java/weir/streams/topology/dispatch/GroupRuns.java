package weir.streams.topology.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.streams.state.KeyValueStore;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;
import weir.streams.avro.KnownRun;
import weir.streams.topology.store.StateStores;

/** The runs that one array, heterogeneous job or plain job has had. */
record GroupRuns(KeyValueStore<String, KnownRun> store, String cluster, long leader) {
    /** A recurring job has thousands of attempts, and a mail is about one of the last before it. */
    private static final int ATTEMPTS_LOOKED_AT = 8;

    private static final long CLOCK_SLACK = 3;

    static String key(String group, String runKey) {
        return group + "|" + runKey;
    }

    void forEach(Consumer<Run> action) {
        StateStores.forEach(store, key(RunKey.job(cluster, leader), ""), (key, known) -> action.accept(known.getRun()));
    }

    List<Run> attemptsUntil(long jobId, long time) {
        String job = key(RunKey.job(cluster, leader), RunKey.job(cluster, jobId));
        var attempts = new ArrayList<Run>();
        for (String prefix : List.of(job + "/", job + "/~")) {
            StateStores.last(store, prefix + "0", prefix + (time + CLOCK_SLACK), ATTEMPTS_LOOKED_AT)
                    .forEach(known -> attempts.add(known.getRun()));
        }
        return attempts;
    }
}
