package weir.deploy.standins.squeue;

import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import weir.connectors.relay.dbd.Release;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.connectors.slurm.scheduler.SharedQueuePoll;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;

/**
 * Answers as squeue, from a poll that began after the call. Even a job that is named by its id waits for one, since
 * only slurmctld knows whether it has just been held, requeued or forgotten.
 */
public final class SqueueStandIn implements StandIn {
    /** As {@link SharedQueuePoll#ask}. */
    public interface Poll {
        Optional<CompletableFuture<SharedQueuePoll.Listings>> ask(SharedQueuePoll.Request request, Duration patience);
    }

    private static final Pattern CLOCK_TIME = Pattern.compile(" {0,20}(?:\\d{1,3}-)?\\d{1,2}(?::\\d\\d){1,2} {0,20}");

    private final SlurmSite site;
    private final Poll poll;
    private final String self;
    private final Supplier<Duration> patience;
    private final InstantSource clock;
    private final InstantSource hostClock;

    /**
     * @param self the user as whom the poll runs
     * @param patience how long a call may take in all
     * @param hostClock for the dates that are printed, since the service's clock does not follow the host's steps
     */
    public SqueueStandIn(
            SlurmSite site,
            Poll poll,
            String self,
            Supplier<Duration> patience,
            InstantSource clock,
            InstantSource hostClock) {
        this.site = site;
        this.poll = poll;
        this.self = self;
        this.patience = patience;
        this.clock = clock;
        this.hostClock = hostClock;
    }

    @Override
    public String name() {
        return "squeue";
    }

    @Override
    public Answer answer(Invocation call) {
        if (call.atTerminal()) {
            throw new HandOver(Reason.TERMINAL, "a person should not wait for the next poll");
        }
        return site.withRules(call, rules -> answer(call, rules));
    }

    /** Times used, times left and expected starts move on between Weir's poll and the real command. */
    @Override
    public String comparable(String output) {
        return CLOCK_TIME.matcher(output).replaceAll(" TIME ");
    }

    private Answer answer(Invocation call, ClusterRules rules) {
        ClusterConfig slurmctld = rules.slurmctld();
        Release release = SlurmSite.release(slurmctld);
        if (rules.mayBeFederated()) {
            throw new HandOver(Reason.CLUSTER, "the cluster may be part of a federation");
        }
        boolean isPrivileged = rules.isPrivileged(slurmctld, self);
        if (!isPrivileged && (slurmctld.privateJobs() || slurmctld.has("PrivateData", "partitions"))) {
            throw new HandOver(
                    Reason.PRIVACY,
                    "PrivateData hides a part of the queue from Weir's user " + self + ", who is no operator");
        }
        SqueueRequest request = SqueueArguments.read(call, release);
        if (request.namesCluster()) {
            // squeue looks the cluster up there.
            SlurmSite.slurmdbd(rules);
        }
        var viewer = new SqueueViewer(call.caller(), site.sight(call.caller(), rules, slurmctld), rules, request);
        var listing = new SqueueListing(call, request, viewer, hostClock.instant());
        Duration left = patience.get().minus(Duration.between(call.received(), clock.instant()));
        CompletableFuture<SharedQueuePoll.Listings> next = poll.ask(listing.pollRequest(release), left)
                .orElseThrow(() -> new HandOver(Reason.BEHIND, "the poll of the queue is failing or too slow"));
        return new Answer.Later(next, "a new poll of the queue", () -> {
            SharedQueuePoll.Listings listings = next.join();
            if (!isPrivileged && listings.listing().jobs().isEmpty()) {
                // That is also how the queue looks if PrivateData has been set since the rules were read.
                throw new HandOver(Reason.PRIVACY, "Weir's user " + self + " sees no job, and is no operator");
            }
            return listing.print(listings);
        });
    }
}
