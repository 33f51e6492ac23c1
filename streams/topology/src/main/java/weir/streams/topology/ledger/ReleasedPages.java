package weir.streams.topology.ledger;

import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.AdoptRun;
import weir.schemas.avro.Charge;
import weir.streams.avro.JobHistory;
import weir.streams.avro.Publication;
import weir.streams.fold.JobFold;
import weir.streams.fold.usage.Charges;

/**
 * Release 0.1.0 stored no note of what it had published and charged. The migration reads that from {@code jobs}, since
 * today's fold may see the same facts differently.
 */
final class ReleasedPages {
    private ReleasedPages() {}

    static void adopt(JobHistory history, AdoptRun run) {
        if (run.getWithdrawn()) {
            history.getPublished().remove(run.getRunKey());
        } else {
            history.getPublished().put(run.getRunKey(), publication(history, run.getEnded(), run.getCharge()));
        }
    }

    /**
     * Completes the notes of a page that is about to be used.
     *
     * @param migrated the notes are the last word of {@code jobs}. Until then they may be of a run's earlier states.
     */
    static void track(JobHistory history, JobFold fold, boolean migrated) {
        var published = history.getPublished();
        history.setTracked(true);
        if (!migrated || history.getWithheld()) {
            published.clear();
        }
        if (history.getWithheld()) {
            return;
        }
        // That release let a run leave the topic while the ledger still kept it.
        var oldest = published.keySet().stream()
                .mapToLong(key -> RunKey.parse(key).time())
                .min();
        fold.runs().forEach((key, run) -> {
            Long end = run.getEndTime();
            if (oldest.isEmpty() || (end != null && end <= oldest.getAsLong())) {
                published.putIfAbsent(key, publication(history, Runs.ended(run), Charges.of(run)));
            }
        });
    }

    private static Publication publication(JobHistory history, boolean ended, @Nullable Charge charge) {
        return new Publication(0L, history.getHeard(), 0L, ended, charge);
    }
}
