package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.toSet;

import com.google.common.primitives.Longs;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import weir.connectors.runtime.host.HostAccounts;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;

/**
 * Turns polls into events: one for a waiting job whenever its line changes, and one for any other job only where no
 * source has told the ledger as much.
 */
final class QueueChanges {
    /** @param hasAllAsked no news of a job that was asked about is left for a later poll */
    record Changes(List<Event> events, boolean hasAllAsked) {}

    private final int limit;
    private final Function<String, Optional<Run>> ledger;
    private final HostAccounts groups;
    private final Map<String, String> groupNames = new HashMap<>();

    /** By job id, the fingerprint of the line that was last dealt with. */
    private Map<Long, Integer> told = new HashMap<>();

    private long lastChanged;

    /**
     * @param limit the most events of one poll; the rest follow with the next
     * @param ledger gives a run by its key
     */
    QueueChanges(int limit, Function<String, Optional<Run>> ledger, HostAccounts groups) {
        this.limit = limit;
        this.ledger = ledger;
        this.groups = groups;
    }

    /** @param asked jobs, arrays and heterogeneous jobs that go first */
    Changes since(String cluster, List<QueuedJob> jobs, Set<Long> asked, Instant now) {
        var urgent = new ArrayDeque<QueuedJob>();
        var fresh = new ArrayList<QueuedJob>();
        var changed = new ArrayList<QueuedJob>();
        var stillListed = new HashMap<Long, Integer>();
        for (QueuedJob job : jobs) {
            Integer last = told.get(job.jobId());
            if (last != null) {
                stillListed.put(job.jobId(), last);
            }
            if (QueueEntries.hasKnownState(job) && (last == null || last != job.fingerprint())) {
                boolean isAsked = asked.contains(job.jobId()) || asked.contains(job.leader());
                (isAsked ? urgent : last == null ? fresh : changed).add(job);
            }
        }
        told = stillListed;
        // After a start every job is new, and the newest are those that no other source has told of.
        fresh.sort(Comparator.comparingLong(QueuedJob::jobId).reversed());
        // Going on from where the last poll stopped keeps jobs that change often from filling every poll.
        changed.sort(Comparator.comparing((QueuedJob job) -> job.jobId() <= lastChanged)
                .thenComparingLong(QueuedJob::jobId));

        var news = new ArrayList<QueuedJob>();
        while (!urgent.isEmpty() && news.size() < limit) {
            consider(cluster, urgent.removeFirst(), news);
        }
        for (int at = 0; at < Math.max(fresh.size(), changed.size()) && news.size() < limit; at++) {
            if (at < changed.size()) {
                lastChanged = changed.get(at).jobId();
                consider(cluster, changed.get(at), news);
            }
            if (at < fresh.size() && news.size() < limit) {
                consider(cluster, fresh.get(at), news);
            }
        }
        return new Changes(events(cluster, news, now), urgent.isEmpty());
    }

    /** For when the events of a poll may not have reached the log, or another instance has polled since. */
    void forget() {
        told = new HashMap<>();
    }

    private void consider(String cluster, QueuedJob job, List<QueuedJob> news) {
        told.put(job.jobId(), job.fingerprint());
        if (job.pending() || !isInLedger(cluster, job)) {
            news.add(job);
        }
    }

    private boolean isInLedger(String cluster, QueuedJob job) {
        return ledger.apply(job.runKey(cluster))
                .filter(run -> Runs.state(run).ended()
                        || (run.getState().equals(job.state())
                                && Long.valueOf(job.startTime()).equals(run.getStartTime())))
                .isPresent();
    }

    private List<Event> events(String cluster, List<QueuedJob> news, Instant now) {
        groupNames.putAll(groups.news(news.stream()
                .map(job -> job.text(SqueueColumn.GID))
                .filter(gid -> Longs.tryParse(gid) != null)
                .collect(toSet())));
        return news.stream()
                .map(job -> Events.of(
                        cluster,
                        job.jobId(),
                        Events.stamp(now),
                        QueueEntries.of(job, groupNames.get(job.text(SqueueColumn.GID)))))
                .toList();
    }
}
