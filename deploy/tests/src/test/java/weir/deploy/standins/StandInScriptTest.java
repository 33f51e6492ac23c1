package weir.deploy.standins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Joiner;
import com.google.common.collect.Sets;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.api.http.AccessControl;
import weir.deploy.api.http.HttpSettings;
import weir.deploy.api.http.Listener;
import weir.deploy.api.http.Routes;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;
import weir.deploy.standins.load.CallCounts;
import weir.deploy.standins.load.LoadReport;
import weir.deploy.standins.load.SlurmLoad;
import weir.deploy.standins.load.Trials;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestCertificate;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;
import weir.streams.views.cluster.ClusterView;

/** The script against the real route over TLS, and a real munged. The commands on both sides are the test's. */
class StandInScriptTest {
    private static final Path STAND_INS = Checkout.path("deploy/stand-ins");
    private static final List<String> AWKWARD = List.of(
            "",
            " two  words ",
            "--",
            "it's \"so\"",
            "line\nbreak\n",
            "$(touch hacked) `touch hacked`; *",
            "%s \\n \\c",
            "@/etc/hostname",
            "-n",
            "naïve 名前",
            "\n.end.");

    @TempDir
    static Path dir;

    private static TestCertificate certificate;
    private static Process munged;

    private final Map<String, String> variables = new HashMap<>();
    private final List<Invocation> calls = new CopyOnWriteArrayList<>();
    private volatile Function<Invocation, Answer> command = call -> Answer.of("of Weir\n");
    private volatile StandInSettings settings = new StandInSettings(false, TestWeir.PATIENCE, Duration.ofSeconds(5));
    private volatile String privateData = "none";
    private Listener listener;
    private SlurmLoad load;

    @BeforeAll
    static void prepare() throws IOException {
        certificate = TestCertificate.in(dir);
        Shell.run("sh", "-ec", """
                        cd "$0"
                        head -c 64 /dev/urandom >munge.key
                        chmod 600 munge.key
                        printf '#ClusterName=old\\r\\nSlurmUser=root\\r\\n  clustername=Alpha # ours\\r\\n' >slurm.conf
                        mkdir tools
                        for tool in curl munge readlink; do ln -s "$(command -v $tool)" tools; done
                        """, dir.toString()).checked();
        script("real/sacct", "printf 'real'; [ $# = 0 ] || printf '[%s]' \"$@\"; echo; echo complaint >&2; exit 3");
        munged = new ProcessBuilder(
                        "sh",
                        "-c",
                        "PATH=$PATH:/usr/sbin exec munged --foreground --force --key-file=\"$0/munge.key\" --socket=\"$0/munge.sock\" --pid-file=\"$0/munge.pid\" --seed-file=\"$0/munge.seed\"",
                        dir.toString())
                .redirectErrorStream(true)
                .redirectOutput(dir.resolve("munged.log").toFile())
                .start();
        await().atMost(TestWeir.PATIENCE)
                .until(() -> Shell.run("munge", "-n", "--socket=" + dir.resolve("munge.sock"))
                                .exitCode()
                        == 0);
    }

    @AfterAll
    static void stopMunged() {
        munged.destroyForcibly();
    }

    @BeforeEach
    void serve() {
        variables.put("PATH", STAND_INS + ":" + dir.resolve("real") + ":" + dir.resolve("tools"));
        variables.put("WEIR_STAND_INS_CONF", dir.resolve("none").toString());
        variables.put("WEIR_CA_FILE", certificate.file().toString());
        variables.put("WEIR_MUNGE_SOCKET", dir.resolve("munge.sock").toString());
        variables.put("WEIR_PATIENCE", "600");
        variables.put("SLURM_CONF", dir.resolve("slurm.conf").toString());
        listen("access.private-jobs=true");
    }

    @AfterEach
    void stop() {
        listener.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"dash", "bash"})
    void argumentsAndAnswersArriveUnchangedAndStayText(String shell) {
        String text = String.join("|", AWKWARD) + "\n\n";
        command = call -> new Answer.Printed(text, text, 1);
        variables.putAll(Map.of(
                "SQUEUE_FORMAT", "%i $(touch hacked)\n'", "SACCT_FORMAT", "", "TZ", "Asia/Tokyo", "MY_SECRET", "kept"));

        assertThat(runIn(shell, "sacct", AWKWARD)).isEqualTo(new Shell.Result(1, text, text));
        Invocation call = calls.get(0);
        assertThat(call.arguments()).isEqualTo(AWKWARD);
        assertThat(call.environment())
                .isEqualTo(Map.of("SQUEUE_FORMAT", "%i $(touch hacked)\n'", "SACCT_FORMAT", "", "TZ", "Asia/Tokyo"));
        assertThat(call.caller().user()).isEqualTo(System.getProperty("user.name"));
        assertThat(call.cluster()).isEqualTo("alpha");
        assertThat(call.atTerminal()).isFalse();

        command = handedOver -> new Answer.HandedOver(Reason.OPTION, "no");
        assertThat(runIn(shell, "sacct", AWKWARD)).isEqualTo(real(AWKWARD));
        assertThat(dir.resolve("hacked")).doesNotExist();
    }

    @Test
    void emptyAndLongestAnswersAreWholeAndALongerOneIsHandedOver() {
        command =
                call -> Answer.of("x\n".repeat(Integer.parseInt(call.arguments().get(0))));

        assertThat(run("sacct", "0")).isEqualTo(new Shell.Result(0, "", ""));
        assertThat(run("sacct", "" + Answer.MAX_OUTPUT / 2).out().length()).isEqualTo(Answer.MAX_OUTPUT);
        assertThat(run("sacct", "" + (Answer.MAX_OUTPUT / 2 + 1)).out()).startsWith("real");
    }

    @Test
    void explainSaysWhoAnsweredAndWhyAndEveryCallThatReachedWeirIsCounted() {
        variables.put("WEIR_EXPLAIN", "1");
        assertThat(run("sacct").err()).isEqualTo("weir: answered by Weir at " + listener.url() + "\n");
        command = call -> {
            throw new HandOver(Reason.FIELD, "no\nsuch field");
        };
        assertThat(run("sacct").err())
                .isEqualTo("weir: handed over to " + dir.resolve("real/sacct") + ": field: no such field\ncomplaint\n");
        command = call -> {
            throw new IllegalStateException("on purpose");
        };
        assertThat(run("sacct").err()).contains(": error: ");
        variables.put("SLURM_JWT", "secret");
        assertThat(run("sacct").err()).contains(": environment: ");
        variables.put("WEIR_DIRECT", "1");
        assertThat(run("sacct").err()).contains("WEIR_DIRECT is set");

        assertThat(load.report().users())
                .containsExactly(new LoadReport.User(
                        System.getProperty("user.name"),
                        1,
                        3,
                        Map.of("field", 1L, "error", 1L, "environment", 1L),
                        null,
                        null));
    }

    @Test
    void aCallMayWaitTwiceButNotBeyondThePatience() {
        command = call ->
                new Answer.Later(soon(), "one", () -> new Answer.Later(soon(), "two", () -> Answer.of("at last")));
        assertThat(run("sacct").out()).isEqualTo("at last");

        settings = new StandInSettings(false, Duration.ofMillis(200), Duration.ofSeconds(5));
        command = call -> new Answer.Later(new CompletableFuture<>(), "ever", () -> Answer.of("never"));
        assertThat(run("sacct")).isEqualTo(real(List.of()));
        assertThat(load.report().reasons()).extracting(LoadReport.Cause::reason).containsExactly("behind");
    }

    @Test
    void everyOutageGivesTheRealAnswer() throws IOException {
        variables.remove("WEIR_CA_FILE");
        assertThat(run("sacct", "untrusted")).isEqualTo(real(List.of("untrusted")));

        var broken = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        Map<String, String> replies = Map.of(
                "empty",
                "",
                "page",
                "<html>\n\nwelcome\n.end.",
                "cut",
                "answered 0\n\nhalf",
                "short",
                "answered 0\n\nhalf\n.end.");
        replies.forEach((name, reply) -> broken.createContext("/" + name, exchange -> {
            exchange.sendResponseHeaders(200, name.equals("short") ? 1000 : 0);
            exchange.getResponseBody().write(reply.getBytes(UTF_8));
            exchange.getResponseBody().flush();
            exchange.close();
        }));
        broken.start();
        try {
            for (String name : Sets.union(replies.keySet(), Set.of("missing"))) {
                variables.put(
                        "WEIR_URL", "http://127.0.0.1:" + broken.getAddress().getPort() + "/" + name);
                variables.put("WEIR_PATIENCE", "2");
                assertThat(run("sacct", name)).isEqualTo(real(List.of(name)));
            }
        } finally {
            broken.stop(0);
        }
        assertThat(run("sacct", "stopped")).isEqualTo(real(List.of("stopped")));

        try (var hung = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            variables.put("WEIR_URL", "http://127.0.0.1:" + hung.getLocalPort());
            variables.put("WEIR_PATIENCE", "1");
            assertThat(run("sacct", "hung")).isEqualTo(real(List.of("hung")));
            assertThat(run("seff", "7").exitCode()).isEqualTo(127);
        }
        assertThat(calls).isEmpty();
    }

    @Test
    void theRealCommandIsNeverAStandInNorAWrapperThatCameBack() throws IOException {
        Path links = Files.createDirectory(dir.resolve("links and spaces"));
        Files.createSymbolicLink(links.resolve("sacct"), STAND_INS.resolve("sacct"));
        Path copy = Files.createDirectory(dir.resolve("copy"));
        Files.copy(STAND_INS.resolve("sacct"), copy.resolve("sacct"));
        script("wrapper/sacct", "exec sacct wrapped \"$@\"");
        script("earlier/sacct", "exec '" + STAND_INS.resolve("sacct") + "' early \"$@\"");
        command = call -> new Answer.HandedOver(Reason.OPTION, "no");
        String standIns = Joiner.on(':').join(STAND_INS, links, STAND_INS, copy, dir.resolve("tools"));

        variables.put("PATH", Joiner.on(':').join(standIns, dir.resolve("wrapper"), copy, dir.resolve("real")));
        assertThat(run("sacct", "x")).isEqualTo(real(List.of("wrapped", "x")));
        assertThat(calls).hasSize(1);

        variables.put("PATH", Joiner.on(':').join(dir.resolve("earlier"), standIns, dir.resolve("real")));
        assertThat(run("sacct", "x")).isEqualTo(real(List.of("x")));

        variables.put("PATH", dir.resolve("real") + ":" + dir.resolve("tools"));
        assertThat(run("sacct", "x")).isEqualTo(real(List.of("x")));

        variables.put("PATH", standIns);
        assertThat(run("sacct"))
                .isEqualTo(new Shell.Result(
                        127, "", "sacct: Weir has no answer (option: no), and no other sacct is on PATH\n"));
    }

    @Test
    void weirsOwnCallsGoStraightToTheRealCommand() {
        ProcessBuilder own = ChildProcess.slurm(STAND_INS.resolve("sacct").toString(), List.of());
        own.environment().putAll(variables);

        assertThat(Shell.run(own)).isEqualTo(real(List.of()));
        assertThat(calls).isEmpty();
    }

    @Test
    void settingsComeFromAFileHoweverItWasSavedAndTheEnvironmentWins() throws IOException {
        Path file = Files.writeString(
                dir.resolve("stand-ins.conf"),
                "\uFEFFWEIR_URL = \"" + variables.remove("WEIR_URL")
                        + "/\" # ours\r\n  # WEIR_URL=no\r\n\r\nWEIR_MUNGE_SOCKET=/none\r\nexport WEIR_CA_FILE='"
                        + variables.remove("WEIR_CA_FILE") + "'");
        assertThat(run("sacct")).isEqualTo(real(List.of()));

        variables.put("WEIR_STAND_INS_CONF", file.toString());
        assertThat(run("sacct").out()).isEqualTo("of Weir\n");
    }

    @Test
    void aCallerWithoutProofIsBelievedOnlyWhereNeitherWeirNorSlurmHidesJobs() {
        variables.put("WEIR_MUNGE_SOCKET", dir.resolve("none").toString());
        assertThat(run("sacct")).isEqualTo(real(List.of()));

        listener.close();
        listen("access.anonymous=true");
        assertThat(run("sacct").out()).isEqualTo("of Weir\n");
        assertThat(calls.get(0).caller().user()).isEqualTo(System.getProperty("user.name"));
        privateData = "jobs";
        assertThat(run("sacct")).isEqualTo(real(List.of()));
        variables.put("WEIR_MUNGE_SOCKET", dir.resolve("munge.sock").toString());
        assertThat(run("sacct").out()).isEqualTo("of Weir\n");
    }

    @Test
    void theRateOfOtherRequestsDoesNotSendPollersToSlurm() {
        listener.close();
        listen("access.private-jobs=true", "http.rate=1/h");

        for (int call = 0; call < 22; call++) {
            assertThat(run("sacct").out()).isEqualTo("of Weir\n");
        }
    }

    @Test
    void onTrialUsersGetTheRealAnswerAndWeirRecordsLastingDifferences() {
        settings = new StandInSettings(true, TestWeir.PATIENCE, Duration.ofSeconds(5));
        var changed = new AtomicBoolean();
        command = call -> switch (call.arguments().get(0)) {
            case "same" -> new Answer.Printed("real[same]\n", "", 3);
            case "code" -> Answer.of("real[code]\n");
            case "changing" -> new Answer.Printed(changed.getAndSet(true) ? "real[changing]\n" : "old\n", "", 3);
            default -> new Answer.Printed("wrong\n", "", 3);
        };

        for (String argument : List.of("same", "code", "changing", "it's text")) {
            assertThat(run("sacct", argument)).isEqualTo(real(List.of(argument)));
        }
        await().atMost(TestWeir.PATIENCE)
                .until(() -> load.report().trial(), trial -> trial.same() + trial.different() == 4);
        assertThat(load.report().trial().differences())
                .extracting(each -> List.of(each.call(), each.line(), each.weir(), each.slurm())
                        .toString())
                .containsExactlyInAnyOrder(
                        "[sacct code, 0, exit code 0, exit code 3]",
                        "[sacct 'it'\\''s text', 1, wrong, real[it's text]]");
        assertThat(load.report().answered()).isZero();
        assertThat(load.report().handedOver()).isEqualTo(4);
    }

    private void listen(String... keys) {
        var overrides = new ArrayList<>(List.of(keys));
        overrides.addAll(List.of(
                "http.listen=127.0.0.1:0",
                "http.tls.certificate=" + certificate.file(),
                "http.tls.key=" + certificate.key(),
                "access.munge.socket=" + dir.resolve("munge.sock")));
        var http = HttpSettings.read(Config.load(HttpSettings.ALL, null, overrides));
        Clock clock = Clock.systemUTC();
        var routes = new Routes(http, new AccessControl(http, clock, "the-admin-token"));
        var counts = new CallCounts();
        var trials = new Trials(clock);
        var sacct = new StandIn() {
            @Override
            public String name() {
                return "sacct";
            }

            @Override
            public Answer answer(Invocation call) {
                calls.add(call);
                return command.apply(call);
            }
        };
        var site = new SlurmSite(() -> CompletableFuture.completedFuture(Optional.of(rules())));
        new StandInRoute(List.of(sacct), site, () -> "usual", () -> settings, counts, trials, clock).addTo(routes);
        load = new SlurmLoad(counts, trials, new ClusterView(clock), () -> settings.trial());
        listener = new Listener(http);
        listener.serve(routes, List::of);
        variables.put("WEIR_URL", listener.url().toString());
    }

    private ClusterRules rules() {
        var config = new ClusterConfig(Map.of("ClusterName", "alpha", "PrivateData", privateData));
        return new ClusterRules(config, Optional.of(config), Optional.empty(), Optional.empty(), Map.of(), false);
    }

    private Shell.Result run(String name, String... arguments) {
        return runIn("sh", name, List.of(arguments));
    }

    /** By way of a file, since this JVM's locale may be unable to pass every argument. */
    private Shell.Result runIn(String shell, String name, List<String> arguments) {
        String quoted = arguments.stream()
                .map(argument -> " '" + argument.replace("'", "'\\''") + "'")
                .collect(Collectors.joining());
        String start = shell.equals("bash") ? "/bin/bash --posix" : "/bin/sh";
        var builder = new ProcessBuilder(script("call", "exec " + start + " '" + STAND_INS.resolve(name) + "'" + quoted)
                .toString());
        builder.environment().clear();
        builder.environment().putAll(variables);
        return Shell.run(builder.directory(dir.toFile()));
    }

    private static Shell.Result real(List<String> arguments) {
        return new Shell.Result(
                3,
                arguments.stream().map(each -> "[" + each + "]").collect(Collectors.joining("", "real", "\n")),
                "complaint\n");
    }

    private static CompletableFuture<Boolean> soon() {
        return new CompletableFuture<Boolean>().completeOnTimeout(true, 10, TimeUnit.MILLISECONDS);
    }

    private static Path script(String name, String body) {
        return Shell.script(dir.resolve(name), body);
    }
}
