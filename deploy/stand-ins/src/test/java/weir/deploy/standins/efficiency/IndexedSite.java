package weir.deploy.standins.efficiency;

import static weir.deploy.standins.call.RunningFreshness.finalAnswer;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.RunningFreshness;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;
import weir.streams.views.index.RunIndex;

/** A real index under a cluster whose settings a test chooses. The user daemon is an operator. */
final class IndexedSite implements AutoCloseable {
    static final Clock CLOCK = Clock.fixed(Instant.ofEpochSecond(1_780_100_000), ZoneOffset.UTC);

    final RunIndex index;
    final RunningFreshness freshness = new RunningFreshness(CLOCK);
    final JobAccess access;
    String version = "24.11.5";
    String privateData = "none";
    boolean hasSlurm = true;
    boolean atTerminal;
    Caller caller = user("alice");

    private final String cluster;

    IndexedSite(Path directory, String cluster) {
        this.cluster = cluster;
        index = new RunIndex(directory, "test");
        access = new JobAccess(
                new SlurmSite(() -> CompletableFuture.completedFuture(rules())), freshness.get(), () -> index);
    }

    /** One whom Weir itself would show every job. */
    static Caller user(String name) {
        return new Caller(false, true, name, (long) name.hashCode(), null);
    }

    /** On a host that has the real command. */
    Answer ask(StandIn command, String... arguments) {
        return finalAnswer(() -> command.answer(call(arguments)));
    }

    /** On a host that lacks it. */
    Answer askAlone(StandIn command, String... arguments) {
        Answer first = ask(command, arguments);
        return first instanceof Answer.HandedOver why
                ? finalAnswer(() -> command.withoutRealCommand(call(arguments), why))
                : first;
    }

    static Reason reason(Answer answer) {
        return ((Answer.HandedOver) answer).reason();
    }

    static String output(Answer answer) {
        return ((Answer.Printed) answer).output();
    }

    @Override
    public void close() {
        freshness.close();
        index.close();
    }

    private Invocation call(String... arguments) {
        return new Invocation(List.of(arguments), Map.of(), "UTC", atTerminal, caller, cluster, CLOCK.instant());
    }

    private Optional<ClusterRules> rules() {
        var slurmctld = new ClusterConfig(Map.of("ClusterName", cluster, "SLURM_VERSION", version));
        var slurmdbd = new ClusterConfig(Map.of("PrivateData", privateData));
        return Optional.of(new ClusterRules(
                        slurmctld,
                        Optional.of(slurmdbd),
                        Optional.of(Set.of("daemon")),
                        Optional.empty(),
                        Map.of(),
                        false))
                .filter(rules -> hasSlurm);
    }
}
