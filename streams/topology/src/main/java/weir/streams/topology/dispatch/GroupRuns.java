package weir.streams.topology.dispatch;

import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Run;
import weir.schemas.slurm.PendingReason;
import weir.streams.avro.KnownRun;
import weir.streams.topology.store.StateStores;

/** The runs that one array, heterogeneous job or plain job has had. */
record GroupRuns(KeyValueStore<String, KnownRun> store, PastRuns past, String cluster, long leader) {
    /** A recurring job has thousands of attempts, and a mail is about one of the last before it. */
    private static final int ATTEMPTS_LOOKED_AT = 8;

    private static final long CLOCK_SLACK = 3;
    private static final long LONGEST_CLEAN_UP = 600;

    static String key(String group, String runKey) {
        return group + "|" + runKey;
    }

    /** Up to so many of the runs that are held, from the first whose run key is not before this text. */
    List<Run> held(String from, int most) {
        String prefix = key(RunKey.job(cluster, leader), "");
        try (var entries = store.range(prefix + from, prefix + Character.MAX_VALUE)) {
            return Streams.stream(entries)
                    .limit(most)
                    .map(entry -> entry.value.getRun())
                    .toList();
        }
    }

    /** The attempt that a mail is about. */
    Optional<MailMatch> match(MailRequest request) {
        long called = Events.secondOf(request.getStamp());
        List<Run> attempts = attemptsUntil(request.getJobId(), called);
        Optional<MailMatch> match = MailMatch.of(request, attempts);
        if (match.filter(found -> found.sure() && !found.run().getProvisional()).isPresent()) {
            return match;
        }
        var byKey = new LinkedHashMap<String, Run>();
        past.attemptsUntil(cluster, request.getJobId(), called + CLOCK_SLACK, 2 * ATTEMPTS_LOOKED_AT).stream()
                .filter(run -> Runs.leader(run) == leader)
                .forEach(run -> byKey.put(run.getRunKey(), run));
        attempts.forEach(run -> byKey.put(run.getRunKey(), run));
        return MailMatch.of(request, List.copyOf(byKey.values()));
    }

    /** Why the run that follows a requeued one waits, or None if it has started. Null until squeue has said. */
    @Nullable
    String reasonAfter(Run requeued, long called) {
        return attemptsUntil(requeued.getJobId(), called + LONGEST_CLEAN_UP).stream()
                .filter(run -> Runs.since(run) > Runs.since(requeued)
                        && Runs.since(run) >= Objects.requireNonNullElse(requeued.getEndTime(), 0L))
                .min(Runs.BY_AGE)
                .map(next -> next.getStartTime() != null
                        ? PendingReason.NONE
                        : PendingReason.NONE.equals(next.getReason()) ? null : next.getReason())
                .orElse(null);
    }

    /** Of those that are held. */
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
