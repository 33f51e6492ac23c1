package weir.deploy.standins.sacct;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import weir.connectors.slurm.accounting.worker.AccountingPoller;
import weir.connectors.slurm.accounting.worker.Coverage;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.avro.Run;

/** What this process knows of accounting in full, and how it gets to know more. */
public final class SacctSources {
    private final Optional<AccountingPoller> poller;
    private final boolean asksSacct;
    private final String self;
    private final Duration retention;
    private final Duration maxAge;
    private final InstantSource clock;
    private final Instant started;

    /**
     * @param poller empty if this process has only the relay
     * @param self the user as whom Weir runs sacct
     * @param maxAge of a lookup whose answer still counts
     */
    public SacctSources(
            Optional<AccountingPoller> poller,
            boolean asksSacct,
            String self,
            Duration retention,
            Duration maxAge,
            InstantSource clock) {
        this.poller = poller;
        this.asksSacct = asksSacct;
        this.self = self;
        this.retention = retention;
        this.maxAge = maxAge;
        this.clock = clock;
        this.started = clock.instant();
    }

    /** Whether the poll is one of sacct, which misses jobs that are not eligible and the times of suspensions. */
    boolean pollsSacct() {
        return asksSacct && poller.isPresent();
    }

    String self() {
        return self;
    }

    /** Without a poll, nothing shows what the relay missed before this process began. */
    Coverage.Reach reach(String cluster) {
        // A poll that has not caught up here may be another instance's, or leave this cluster out.
        Instant otherwise = poller.isEmpty() ? started : clock.instant().plusSeconds(1);
        Coverage.Reach reach = poller.flatMap(poll -> poll.coverage().of(cluster))
                .orElseGet(() -> new Coverage.Reach(otherwise.getEpochSecond(), Instant.EPOCH));
        long kept = clock.instant().minus(retention).getEpochSecond();
        return new Coverage.Reach(Math.max(reach.since(), kept), reach.logged());
    }

    /** Has each poll look these runs up for a while. */
    void watch(Collection<Run> runs) {
        AccountingPoller poll = poll();
        if (!poll.watched().watch(runs, clock.instant())) {
            throw new HandOver(Reason.TOO_LARGE, "too many jobs would have to be looked up");
        }
        poll.hurry();
    }

    /** When a lookup of all these runs that is recent enough for the call was in the log. */
    Optional<Instant> lookedUp(Collection<Run> runs, Instant received) {
        return poll().watched().logged(runs, received.minus(maxAge));
    }

    CompletableFuture<?> nextLookup() {
        return poll().watched().nextRound();
    }

    private AccountingPoller poll() {
        return poller.orElseThrow(() ->
                new HandOver(Reason.BEHIND, "the relay has not told all of a job, and Weir has no poll of accounting"));
    }
}
