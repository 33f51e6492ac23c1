package weir.deploy.standins.sacct;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.SlurmSite.Sight;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;

/** What slurmdbd's settings keep from one caller: other users' jobs, wide windows, and what it has purged. */
record SacctLimits(Invocation call, ClusterRules rules, Sight sight) {
    private static final Pattern PURGE = Pattern.compile("(\\d{1,6}) (hour|day|month)s?\\*?");
    private static final Map<String, Duration> PURGE_UNITS =
            Map.of("hour", Duration.ofHours(1), "day", Duration.ofDays(1), "month", Duration.ofDays(28));

    /**
     * Hands over what no search could answer. Under PrivateData the request that it returns finds only the caller's own
     * jobs, so that not even the reason for a hand-over tells of another's.
     */
    SacctRequest admit(SacctRequest request, SacctSources sources, long now) {
        if (rules.mayBeFederated() || (request.allClusters() && !slurmdbd().servesOnly(call.cluster()))) {
            throw new HandOver(Reason.CLUSTER, "the answer may hold the jobs of other clusters");
        }
        if (sources.pollsSacct()) {
            requireSeenBySacct(request, sources.self(), now);
        }
        if (!request.byJob() && isTooWide(request.query().window())) {
            throw new HandOver(Reason.OPTION, "the window may be wider than slurmdbd's MaxQueryTimeRange");
        }
        if (sight == Sight.EVERY_JOB) {
            return request;
        }
        Set<String> own = Set.of(String.valueOf(call.caller().uid()));
        Set<String> asked = request.query().users();
        boolean mayMeanOthers = asked.isEmpty() ? sight != Sight.OWN_JOBS && !request.byJob() : !asked.equals(own);
        if (mayMeanOthers) {
            throw new HandOver(Reason.PRIVACY, "Slurm decides which jobs of other users the caller sees");
        }
        return request.ofUsers(own);
    }

    /** slurmdbd may have purged a job that was submitted before this epoch second, or its steps. */
    long purgedUntil(long now) {
        return Stream.of("PurgeJobAfter", "PurgeStepAfter")
                .map(key -> slurmdbd().values().getOrDefault(key, "NONE"))
                .filter(value -> !value.equals("NONE"))
                .map(PURGE::matcher)
                .mapToLong(age -> age.matches()
                        ? now
                                - Long.parseLong(age.group(1))
                                        * PURGE_UNITS
                                                .getOrDefault(age.group(2), Duration.ZERO)
                                                .toSeconds()
                        : now)
                .max()
                .orElse(0);
    }

    private void requireSeenBySacct(SacctRequest request, String self, long now) {
        if (slurmdbd().privateJobs() && !rules.isPrivileged(slurmdbd(), self)) {
            throw new HandOver(
                    Reason.PRIVACY, "PrivateData hides jobs from Weir's user " + self + ", who is no operator");
        }
        RunQuery query = request.query();
        // Those can match a job that was never eligible, or is not yet.
        boolean mayMiss = query.states().contains(JobState.CANCELLED)
                || query.states().contains(JobState.DEADLINE)
                || query.window().end() > now + 1;
        if (query.states().contains(JobState.SUSPENDED) || (mayMiss && !request.byJob())) {
            throw new HandOver(Reason.HISTORY, "a poll with sacct does not see every job that this call can find");
        }
    }

    private boolean isTooWide(TimeRange window) {
        Caller caller = call.caller();
        String limit = slurmdbd().values().getOrDefault("MaxQueryTimeRange", SlurmTime.UNLIMITED);
        boolean isExempt = limit.equals(SlurmTime.UNLIMITED)
                || (caller.user() != null && caller.uid() != null && rules.isPrivileged(slurmdbd(), caller.user()));
        return !isExempt
                && window.end() - window.start()
                        >= SlurmTime.parseSeconds(limit).orElse(0);
    }

    private ClusterConfig slurmdbd() {
        return SlurmSite.slurmdbd(rules);
    }
}
