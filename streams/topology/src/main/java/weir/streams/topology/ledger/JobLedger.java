package weir.streams.topology.ledger;

import com.google.common.collect.Lists;
import java.util.HashSet;
import java.util.List;
import org.apache.kafka.streams.KeyValue;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.Charge;
import weir.streams.avro.JobHistory;
import weir.streams.avro.LedgerState;
import weir.streams.avro.Publication;
import weir.streams.topology.ledger.JobPages.Page;
import weir.streams.topology.ledger.PageUpdate.Scope;

/** Keeps one task's jobs: folds their events, closes them after a cold start, and lets them expire. */
final class JobLedger {
    /** Events that name more times than this are about so many runs that their page may have to be split in between. */
    private static final int MOST_TIMES_AT_ONCE = 32;

    private final PageUpdate.Parts parts;
    private final JobPages pages;
    private final LedgerState state;

    JobLedger(PageUpdate.Parts parts, LedgerState state) {
        this.parts = parts;
        this.pages = parts.pages();
        this.state = state;
    }

    /** Neighbours that belong to one page are folded together. */
    void fold(List<HeardEvent> events, LedgerTopology.Listener listener) {
        int until = 0;
        while (until < events.size()) {
            int from = until;
            var first = events.get(from);
            String job = Events.key(first.event());
            var newest = pages.history(job);
            String key = pages.keyAt(job, newest, first.reading().time());
            var times = new HashSet<Long>();
            for (until = from + 1; until < events.size() && times.size() < MOST_TIMES_AT_ONCE; until++) {
                var next = events.get(until);
                if (!next.isOfSameJob(first)
                        || (times.add(next.reading().time())
                                && !pages.keyAt(job, newest, next.reading().time())
                                        .equals(key))) {
                    break;
                }
            }
            fold(key, key.equals(job) ? newest : pages.history(key), events.subList(from, until), listener);
        }
    }

    /** Closes the page's open runs if a cold start came after them. */
    void close(String key, JobHistory history) {
        if ((history.getTracked() || opened(key, history) != null) && !allEnded(history)) {

            var update = prepared(key, history, Scope.HEARD_AGAIN);
            if (update != null && update.changed()) {
                update.apply();
            }
        }
    }

    /** Publishes the page again as it is. Returns a measure of the work. */
    int republish(String key, JobHistory history) {
        var update = prepared(key, history, Scope.EVERYTHING);
        if (update == null) {
            return 1;
        }
        update.apply();
        return update.size();
    }

    /** Writes no tombstone, so that expiry deletes nothing from a sink. */
    void expire(KeyValue<String, byte[]> entry, long now) {
        var history = JobPages.decode(entry.value);
        long retention = parts.retention().toMillis();
        // Kafka deletes by age alone. The dispatcher looks an open run up at half the retention, which usually does
        // this.
        long refreshBefore = now - retention / 4 * 3;
        boolean fades = history.getPublished().values().stream()
                .anyMatch(run -> !run.getEnded() && run.getHeard() < refreshBefore);
        boolean old = now - history.getHeard() >= retention;
        if ((!old && !fades) || history.getWithheld() || (!history.getTracked() && !state.getMigrated())) {
            return;
        }
        Page page = opened(entry.key, history);
        if (page == null) {
            return;
        }
        if (!allEnded(history)) {

            var update = prepared(entry.key, history, Scope.OPEN_RUNS);
            if (update != null) {
                update.apply();
            }
        } else if (old && pages.remove(page)) {
            history.getPublished().forEach((runKey, run) -> {
                Charge charge = run.getCharge();
                if (charge != null) {
                    parts.expired().remember(runKey, charge);
                }
            });
        }
    }

    /** Null, with a remark, if the fold fails on what is stored. */
    @Nullable
    Page opened(String key, JobHistory history) {
        try {
            return pages.open(key, history);
        } catch (RuntimeException e) {
            parts.output().remark("job " + key, LedgerOutput.reasonOf(e));
            return null;
        }
    }

    private void fold(String key, JobHistory history, List<HeardEvent> events, LedgerTopology.Listener listener) {
        PageUpdate update;
        try {
            update = new PageUpdate(parts, pages.open(key, history));
            update.add(events);
            update.prepare(Scope.HEARD_AGAIN);
        } catch (RuntimeException e) {
            String reason = LedgerOutput.reasonOf(e);
            if (events.size() == 1) {
                parts.output().reject(events.get(0).logged(), reason);
            } else {
                Lists.partition(events, (events.size() + 1) / 2)
                        .forEach(half ->
                                fold(half.stream().map(HeardEvent::readAgain).toList(), listener));
            }
            return;
        }
        update.apply();
        for (var heard : events) {
            listener.folded(
                    heard.event().getBody().getClass().getSimpleName(),
                    update.changed() && heard.reading().wasNews());
        }
    }

    private @Nullable PageUpdate prepared(String key, JobHistory history, Scope scope) {
        try {
            var update = new PageUpdate(parts, pages.open(key, history));
            if (scope != Scope.EVERYTHING) {
                update.heardAt(parts.output().now());
            }
            update.prepare(scope);
            return update;
        } catch (RuntimeException e) {
            parts.output().remark("job " + key, LedgerOutput.reasonOf(e));
            return null;
        }
    }

    private static boolean allEnded(JobHistory history) {
        return history.getPublished().values().stream().allMatch(Publication::getEnded);
    }
}
