package weir.deploy.api.why;

import static java.util.stream.Collectors.toSet;

import com.google.common.primitives.Longs;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.Caller;
import weir.deploy.api.query.GatheredRuns;
import weir.deploy.api.query.NamedJob;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Run;

/**
 * Which records belong to the job that a caller asked about.
 *
 * @param cluster null for any
 * @param runs empty if the ledger knows none, which only a caller who sees everything gets this far with
 * @param jobIds raw ids
 * @param leader of the array or heterogeneous job, whose summary mail concerns each member
 * @param idIsShared whether a job that the caller may not see has had one of the ids
 * @param since epoch seconds, before which the ids meant something else
 */
record JobScope(
        @Nullable String cluster,
        List<Run> runs,
        Set<Long> jobIds,
        long leader,
        boolean idIsShared,
        long since,
        List<String> notes) {
    private static final int MOST_RUNS = 20;
    private static final Duration UNKNOWN_JOB = Duration.ofDays(7);
    private static final long CLOCK_SLACK = 300;

    static JobScope of(NamedJob job, @Nullable String cluster, GatheredRuns index, Caller caller, long now) {
        if (job.runs().isEmpty()) {
            return new JobScope(
                    cluster,
                    List.of(),
                    Set.of(job.ref().id()),
                    job.ref().id(),
                    false,
                    now - UNKNOWN_JOB.toSeconds(),
                    List.of());
        }
        List<Run> runs = job.runs()
                .subList(Math.max(0, job.runs().size() - MOST_RUNS), job.runs().size());
        var notes = new ArrayList<String>();
        if (runs.size() < job.runs().size()) {
            notes.add(
                    "This covers the last " + runs.size() + " of " + job.runs().size() + " runs."
                            + (runs.get(0).getArrayJobId() == null
                                    ? ""
                                    : " Name a task, such as " + job.ref().id() + "_1, for another."));
        }
        Run newest = runs.get(runs.size() - 1);
        Set<Long> ids = runs.stream().map(Run::getJobId).collect(toSet());
        long leader = Runs.leader(newest);
        boolean shared = !caller.seesAll()
                && Stream.concat(ids.stream(), Stream.of(leader))
                        .anyMatch(id -> !index.attempts(
                                        id, run -> run.getCluster().equals(newest.getCluster()) && !caller.maySee(run))
                                .isEmpty());
        if (shared) {
            notes.add("Job ids come round again, so the events under this one are shown to administrators only.");
        }
        long since = runs.stream().mapToLong(Runs::since).min().orElseThrow() - CLOCK_SLACK;
        return new JobScope(newest.getCluster(), runs, ids, leader, shared, since, notes);
    }

    /** Where in the log to look. */
    SortedSet<Instant> moments() {
        var moments = new TreeSet<>(List.of(Instant.ofEpochSecond(Math.max(0, since))));
        Stream.of(runs.stream().map(Run::getStartTime), runs.stream().map(Run::getEndTime))
                .flatMap(times -> times.filter(Objects::nonNull).max(Comparator.naturalOrder()).stream())
                .forEach(time -> moments.add(Instant.ofEpochSecond(Math.max(0, time - CLOCK_SLACK))));
        return moments;
    }

    /** For keys that begin cluster/job-id. */
    boolean isJobKey(String key) {
        Long id = jobId(key);
        return !idIsShared && id != null && jobIds.contains(id);
    }

    boolean isLeaderKey(String key) {
        Long id = jobId(key);
        return !idIsShared && id != null && id == leader;
    }

    boolean isClusterKey(String key) {
        return cluster == null || (key.startsWith(cluster) && key.startsWith("/", cluster.length()));
    }

    boolean covers(MailRequest request) {
        boolean forAll = request.getArraySummary() || request.getHetJobId() != null || runs.isEmpty();
        boolean named = jobIds.contains(request.getJobId()) && !request.getArraySummary();
        String owner = request.getEnv().get("SLURM_JOB_USER");
        return (named
                        || (forAll
                                && Runs.leader(request.getJobId(), request.getArrayJobId(), request.getHetJobId())
                                        == leader))
                && Events.secondOf(request.getStamp()) >= (runs.isEmpty() ? 0 : since)
                && (!idIsShared || (owner != null && runs.stream().anyMatch(run -> owner.equals(run.getUserName()))));
    }

    private @Nullable Long jobId(String key) {
        int from = key.indexOf('/') + 1;
        int to = key.indexOf('/', from);
        return from == 0 || !isClusterKey(key) ? null : Longs.tryParse(key.substring(from, to < 0 ? key.length() : to));
    }
}
