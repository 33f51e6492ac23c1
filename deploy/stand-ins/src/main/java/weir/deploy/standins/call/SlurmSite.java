package weir.deploy.standins.call;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import weir.connectors.relay.dbd.Release;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.api.http.Caller;

/** How every stand-in learns the cluster's release and settings, and whose jobs Slurm would show a caller. */
public final class SlurmSite {
    /** Whose jobs one of Slurm's daemons shows a caller. */
    public enum Sight {
        EVERY_JOB,
        /** The caller's own, and surely no others. Answer as if there were no others. */
        OWN_JOBS,
        /**
         * The caller's own and perhaps more, as for a coordinator. Answer only a call that asks for nothing but the
         * caller's jobs. Do not decide by what a search finds, since {@code WEIR_EXPLAIN} would then tell of it.
         */
        OWN_JOBS_AT_LEAST
    }

    private final Supplier<CompletableFuture<Optional<ClusterRules>>> rules;

    public SlurmSite(Supplier<CompletableFuture<Optional<ClusterRules>>> rules) {
        this.rules = rules;
    }

    /** Goes on with the rules of the call's cluster, waiting for them if need be. If they are unknown it hands over. */
    public Answer withRules(Invocation call, Function<ClusterRules, Answer> then) {
        CompletableFuture<Optional<ClusterRules>> asked = rules.get();
        Supplier<Answer> answer = () -> then.apply(asked.join()
                .filter(known -> known.slurmctld().cluster().equals(call.cluster()))
                .orElseThrow(() ->
                        new HandOver(Reason.CLUSTER, "Weir cannot read the cluster's configuration with scontrol")));
        return asked.isDone() ? answer.get() : new Answer.Later(asked, "the cluster's configuration", answer);
    }

    /**
     * The rules as they are known now, which they never are to a Weir that cannot run scontrol.
     *
     * @throws HandOver while they are being read
     */
    public Optional<ClusterRules> knownRules() {
        CompletableFuture<Optional<ClusterRules>> asked = rules.get();
        if (!asked.isDone()) {
            throw new HandOver(Reason.BEHIND, "Weir is still reading the cluster's configuration");
        }
        return asked.join();
    }

    /** @throws HandOver if it is unknown */
    public static ClusterConfig slurmdbd(ClusterRules rules) {
        return rules.slurmdbd()
                .orElseThrow(
                        () -> new HandOver(Reason.CLUSTER, "Weir cannot read slurmdbd's configuration with sacctmgr"));
    }

    /** @throws HandOver unless Weir has been compared with it */
    public static Release release(ClusterConfig daemon) {
        return daemon.release()
                .filter(release -> release.compareTo(Release.V26_05) <= 0)
                .orElseThrow(() -> new HandOver(Reason.CLUSTER, "Weir does not know Slurm " + daemon.version()));
    }

    /** Whether Weir's host can name the caller. Operators and coordinators are known only by name. */
    public static boolean hasName(Caller caller) {
        return caller.user() != null && !caller.user().equals(String.valueOf(caller.uid()));
    }

    /**
     * @param daemon slurmctld for squeue, and slurmdbd for what reads accounting
     * @throws HandOver if Slurm would not know the caller, and may not show them every job
     */
    public Sight sight(Caller caller, ClusterRules rules, ClusterConfig daemon) {
        String user = caller.user();
        if (user == null || caller.uid() == null) {
            // A token or a proxy's header does not show that its holder could run Slurm's commands.
            if (caller.seesAll() && !daemon.privateJobs()) {
                return Sight.EVERY_JOB;
            }
            throw new HandOver(Reason.PRIVACY, "neither MUNGE nor Slurm has said who the caller is");
        }
        if (!daemon.privateJobs() || rules.isPrivileged(daemon, user)) {
            return Sight.EVERY_JOB;
        }
        boolean maySeeMore = rules.operators().isEmpty()
                || !hasName(caller)
                || !caller.accounts().of(rules.slurmctld().cluster()).knowsCoordinators()
                || caller.isCoordinator()
                || daemon.has("MCSParameters", "privatedata");
        return maySeeMore ? Sight.OWN_JOBS_AT_LEAST : Sight.OWN_JOBS;
    }
}
