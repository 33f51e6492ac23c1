package weir.deploy.standins.sacct;

import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weir.connectors.relay.dbd.Release;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Freshness;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;
import weir.streams.views.index.RunIndex;

/** Answers as sacct, with the rows that accounting had a moment ago. */
public final class SacctStandIn implements StandIn {
    private static final Pattern UNFINISHED = Pattern.compile("(?m)^(?=.*(?:RUNNING|PENDING|SUSPENDED|Unknown)).*$");
    private static final Pattern DURATION = Pattern.compile("(?<![T\\d:-]) {0,20}(?:\\d{1,3}-)?\\d\\d:\\d\\d:\\d\\d");

    private final SlurmSite site;
    private final Freshness freshness;
    private final Supplier<RunIndex> index;
    private final SacctSources sources;
    private final InstantSource hostClock;

    /** @param hostClock for windows and for the times of running jobs, since the service's does not follow its steps */
    public SacctStandIn(
            SlurmSite site,
            Freshness freshness,
            Supplier<RunIndex> index,
            SacctSources sources,
            InstantSource hostClock) {
        this.site = site;
        this.freshness = freshness;
        this.index = index;
        this.sources = sources;
        this.hostClock = hostClock;
    }

    @Override
    public String name() {
        return "sacct";
    }

    @Override
    public Answer answer(Invocation call) {
        return site.withRules(call, rules -> answer(call, rules));
    }

    /** The time that a job has run or waited moves on between Weir's answer and the real command's. */
    @Override
    public String comparable(String output) {
        return UNFINISHED
                .matcher(output)
                .replaceAll(line ->
                        Matcher.quoteReplacement(DURATION.matcher(line.group()).replaceAll(" TIME")));
    }

    private Answer answer(Invocation call, ClusterRules rules) {
        ClusterConfig slurmdbd = SlurmSite.slurmdbd(rules);
        SlurmSite.release(slurmdbd);
        Release release = SlurmSite.release(rules.slurmctld());
        var arguments = new SacctArguments(call, release);
        if (arguments.asksForColumns()) {
            return Answer.of(SacctFields.help(release));
        }
        var limits = new SacctLimits(call, rules, site.sight(call.caller(), rules, slurmdbd));
        Supplier<SacctListing> listings = () -> {
            Instant now = hostClock.instant();
            SacctRequest request = limits.admit(arguments.request(now), sources, now.getEpochSecond());
            return new SacctListing(request, limits, sources.pollsSacct(), now.getEpochSecond());
        };
        return new SacctCall(call, listings, freshness, index, sources).begin();
    }
}
