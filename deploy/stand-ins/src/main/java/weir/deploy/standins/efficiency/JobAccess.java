package weir.deploy.standins.efficiency;

import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Freshness;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.SlurmSite;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;

/** Gives seff and jobstats the jobs that a caller may see. */
public record JobAccess(SlurmSite site, Freshness freshness, Supplier<RunIndex> index) {

    /** The jobs that slurmdbd would show now. It hands over unless that is known. */
    Answer asSlurmWould(Invocation call, Function<VisibleJobs, Answer> then) {
        return site.withRules(call, rules -> {
            SlurmSite.release(rules.slurmctld());
            var jobs = bySlurmsRules(call.caller(), rules, SlurmSite.slurmdbd(rules));
            return freshness.whenCurrent(call, () -> then.apply(jobs));
        });
    }

    /** The jobs as Weir has them. Where it cannot read Slurm's rules its own hold, as for {@code weir report}. */
    Answer asWeirHasThem(Invocation call, Function<VisibleJobs, Answer> then) {
        Optional<ClusterRules> known;
        try {
            known = site.knownRules();
        } catch (HandOver stillReading) {
            return site.withRules(call, rules -> asWeirHasThem(call, then));
        }
        return then.apply(known.map(rules ->
                        bySlurmsRules(call.caller(), rules, rules.slurmdbd().orElse(rules.slurmctld())))
                .orElseGet(() -> new VisibleJobs(index, call.caller()::maySee, null)));
    }

    private VisibleJobs bySlurmsRules(Caller caller, ClusterRules rules, ClusterConfig daemon) {
        Predicate<Run> visible = site.sight(caller, rules, daemon) == SlurmSite.Sight.EVERY_JOB
                ? run -> true
                // Weir's own list of operators must not show more than Slurm does.
                : new Caller(false, false, caller.user(), caller.uid(), null, caller.accounts())::maySee;
        return new VisibleJobs(index, visible, rules.slurmctld().version());
    }
}
