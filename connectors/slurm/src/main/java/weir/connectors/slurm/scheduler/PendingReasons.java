package weir.connectors.slurm.scheduler;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.QueueEntry;

/** Turns polls into events that say why a run waits, but only when that changes. */
public final class PendingReasons {
    private final int limit;
    private Map<Long, QueueEntry> told = new HashMap<>();
    private long lastJobId;

    /** @param limit the most events of one poll; the rest follow with the next */
    public PendingReasons(int limit) {
        this.limit = limit;
    }

    public List<Event> changes(String cluster, List<QueuedJob> jobs, Instant now) {
        var stillWaiting = new HashMap<Long, QueueEntry>();
        var changed = new ArrayList<QueuedJob>();
        for (var job : jobs) {
            if (job.pending() && job.submitTime() > 0) {
                QueueEntry last = told.get(job.jobId());
                if (last != null) {
                    stillWaiting.put(job.jobId(), last);
                }
                if (isNews(job, last == null || last.getSubmitTime() != job.submitTime() ? "None" : last.getReason())) {
                    changed.add(job);
                }
            }
        }
        told = stillWaiting;
        // Going on from where the last poll stopped keeps restless jobs from using up every poll's share.
        changed.sort(Comparator.comparing((QueuedJob job) -> job.jobId() <= lastJobId)
                .thenComparing(QueuedJob::jobId));
        var events = new ArrayList<Event>();
        for (var job : changed.subList(0, Math.min(limit, changed.size()))) {
            var entry = QueueEntry.newBuilder()
                    .setSubmitTime(job.submitTime())
                    .setReason(job.reason())
                    .build();
            told.put(job.jobId(), entry);
            lastJobId = job.jobId();
            events.add(Events.of(cluster, job.jobId(), Events.stamp(now), entry));
        }
        return events;
    }

    private static boolean isNews(QueuedJob job, String lastReason) {
        return !job.reason().isEmpty() && !job.reason().equals(lastReason);
    }
}
