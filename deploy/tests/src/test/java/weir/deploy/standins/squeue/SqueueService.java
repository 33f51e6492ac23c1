package weir.deploy.standins.squeue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.Workers;
import weir.connectors.slurm.scheduler.ClusterWatch;
import weir.connectors.slurm.scheduler.SharedQueuePoll;
import weir.connectors.slurm.scheduler.SlurmCommands;
import weir.deploy.api.http.AccessControl;
import weir.deploy.api.http.HttpSettings;
import weir.deploy.api.http.Listener;
import weir.deploy.api.http.Routes;
import weir.deploy.standins.StandInRoute;
import weir.deploy.standins.StandInSettings;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.load.CallCounts;
import weir.deploy.standins.load.Trials;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;
import weir.streams.views.accounts.AccountTrees;

/** The part of Weir that answers as squeue. It reads nothing from Kafka, so no broker is started. */
final class SqueueService implements AutoCloseable {
    private final Lab lab;
    private final boolean usesMunge;
    private final Workers workers = new Workers();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Map<String, String> uids = new ConcurrentHashMap<>();
    private final AccessControl gate;
    private final Listener listener;
    private final Path script;

    /** @param usesMunge otherwise callers only say who they are, which saves two processes a call */
    SqueueService(Lab lab, boolean usesMunge) throws IOException {
        this.lab = lab;
        this.usesMunge = usesMunge;
        // The lab's users may be unable to reach the checkout.
        script = Files.createDirectories(lab.dir().resolve("stand-ins")).resolve("squeue");
        Files.write(script, Files.readAllBytes(Checkout.path("deploy/stand-ins/squeue")));
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwxr-xr-x"));

        Clock clock = Clock.systemUTC();
        Stream.of("scontrol", "sacctmgr").forEach(lab::program);
        var commands = new SlurmCommands(Optional.of(lab.program("squeue").getParent()), TestWeir.PATIENCE);
        var watch = new ClusterWatch(commands, clock);
        var poll = new SharedQueuePoll(commands, clock, new Monitoring(clock));
        workers.start("cluster-rules", watch::run);
        workers.start("squeue-poll", poll::run);

        var site = new SlurmSite(watch::rules);
        var settings = new StandInSettings(false, TestWeir.PATIENCE, Duration.ofSeconds(5));
        var squeue = new SqueueStandIn(site, poll::ask, "root", settings::patience, clock, clock);
        var http = HttpSettings.read(Config.of(
                HttpSettings.ALL,
                "http.listen=127.0.0.1:0",
                "access.anonymous=" + !usesMunge,
                "access.munge.socket=" + lab.mungeSocket()));
        gate = new AccessControl(http, clock, "the-admin-token");
        var routes = new Routes(http, gate);
        new StandInRoute(
                        List.of(squeue),
                        site,
                        () -> Lab.CLUSTER,
                        () -> settings,
                        new CallCounts(),
                        new Trials(clock),
                        clock)
                .addTo(routes);
        listener = new Listener(http);
        listener.serve(routes, List::of);
    }

    AccountTrees accounts() {
        return gate.accounts();
    }

    /** The reply of the route, to the request that the script would send. */
    String ask(SqueueCase call) {
        String uid = uids.computeIfAbsent(
                call.user(), user -> lab.runAs(user, "id", "-u").strip());
        var fields = new ArrayList<>(List.of("cluster=lab", "zone=UTC", "uid=" + uid));
        call.environment().forEach((name, value) -> fields.add(name + "=" + value));
        fields.add("--");
        fields.addAll(call.arguments());
        var request = HttpRequest.newBuilder(listener.url().resolve("/api/v1/stand-ins/squeue"))
                .POST(HttpRequest.BodyPublishers.ofString(String.join("\0", fields) + "\0", UTF_8));
        if (usesMunge) {
            request.header("Authorization", lab.mungeAuthorization(call.user()));
        }
        HttpResponse<String> reply = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString(UTF_8))
                .join();
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return reply.body();
    }

    /** The output of the script, which must not have run the real command. */
    String askByScript(SqueueCase call) {
        Stream<String> command = Stream.of(
                "env",
                "WEIR_URL=" + listener.url(),
                "WEIR_MUNGE_SOCKET=" + lab.mungeSocket(),
                "WEIR_PATIENCE=" + TestWeir.PATIENCE.toSeconds(),
                "WEIR_EXPLAIN=1",
                script.toString());
        Shell.Result result = SqueueComparison.run(
                lab,
                call.user(),
                Stream.concat(command, call.arguments().stream()).toList());
        assertThat(result.err()).startsWith("weir: answered by Weir");
        return result.checked();
    }

    @Override
    public void close() throws InterruptedException {
        listener.close();
        workers.stop(TestWeir.PATIENCE);
    }
}
