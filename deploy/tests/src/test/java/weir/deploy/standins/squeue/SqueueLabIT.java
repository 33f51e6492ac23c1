package weir.deploy.standins.squeue;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ImmutableSetMultimap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.host.ChildProcess;
import weir.deploy.standins.squeue.SqueueComparison.Outcome;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;
import weir.streams.views.accounts.AccountTree;

/** The stand-in for squeue beside the real one, on a queue with every kind of job. */
@Tag("release")
class SqueueLabIT {
    private static final int COMBINATIONS = Integer.getInteger("weir.squeue.combinations", 300);
    private static final int ROUNDS = Integer.getInteger("weir.squeue.rounds", 20);
    private static final int SUBMITTERS = 4;

    private final SoftAssertions softly = new SoftAssertions();
    private final List<String> ids = new ArrayList<>();
    private Lab lab;
    private SqueueService weir;

    @Test
    void weirPrintsWhatSqueuePrintsOrHandsOver() throws Exception {
        try (Lab started = Lab.create()
                .conf(
                        "MinJobAge=3600",
                        "MessageTimeout=90",
                        "Licenses=matlab:4",
                        "PartitionName=secret Nodes=c1 Hidden=YES",
                        "PartitionName=club Nodes=c1 AllowGroups=bob")
                .start()) {
            lab = started;
            lab.run("sacctmgr", "-i", "add", "user", "daemon", "account=root", "adminlevel=operator");
            lab.run("sacctmgr", "-i", "add", "coordinator", "account=physics", "names=bob");
            submitJobs();
            try (var service = new SqueueService(lab, false)) {
                weir = service;
                programsAreAnsweredByWeir();
                combinationsAreEqual();
                hiddenPartitionsStayHidden();
            }
            makeJobsPrivate();
            try (var service = new SqueueService(lab, true)) {
                weir = service;
                privateJobsStayPrivate();
                aNewJobIsNeverMissing();
            }
        }
        softly.assertAll();
    }

    private void submitJobs() {
        long running = submit("alice", "-Jflow", "-t90", "--mem=1536M", "-c3", "--comment=a|b\nc", "-Lmatlab:2");
        submit("alice", "--hold", "-Jflow", "--mem=4G", "-c200", "-pcpu,gpu", "--nice=7", "--exclude=c2");
        long suspended = submit("bob", "-Ja|b\r\n7|x", "-t2-0", "-N2", "--gres=gpu:1", "-pgpu");
        submit("bob", "-dafterok:" + running, "-Jgröße", "--mem-per-cpu=1600M", "-wc1", "-t10");
        submit("root", "--begin=now+2days", "-J(null)", "-t5", "-B2:1:1");
        long failed = lab.sbatch("alice", "-t5", "-JFLOW", "--wrap", "exit 3");
        long done = lab.sbatch("bob", "-t5", "--array=1-3", "--wrap", "true");
        long sweep = submit("alice", "--array=1-9%2", "-Jsweep", "-t30");
        long stepped = submit("bob", "--array=1-41:4%3", "--hold", "-Jsweep", "-t30");
        String squares = IntStream.range(2, 26)
                .mapToObj(root -> String.valueOf(root * root))
                .collect(Collectors.joining(","));
        submit("alice", "--array=" + squares + "%5", "--hold", "-t7");
        long ragged = submit("alice", "--array=" + squares, "--hold", "-t7");
        long cancelled = submit("bob", "--array=1-21:2", "--hold", "-t5");
        submit("bob", "--array=5", "--hold", "-t5");
        long het = lab.sbatch("alice", "-t20", "-c2", ":", "-pgpu", "-t20", "--wrap", "sleep 9999");
        long requeued = submit("alice", "-t15", "-J", " two  words $(x) ");
        lab.run(
                "scontrol",
                "create",
                "reservation",
                "reservationname=later",
                "starttime=now+1days",
                "duration=60",
                "users=bob",
                "nodes=c2");
        submit("bob", "--reservation=later", "-t5");

        Stream.of(running, suspended, requeued, het).forEach(job -> lab.awaitState(job, "RUNNING"));
        lab.run("scontrol", "suspend", String.valueOf(suspended));
        lab.run("scontrol", "requeuehold", String.valueOf(requeued));
        lab.run("scancel", String.valueOf(cancelled));
        // These tasks get records of their own, which squeue then merges into their array's line.
        lab.run("scontrol", "update", "job=" + sweep + "_5", "nice=50");
        lab.run("scontrol", "hold", sweep + "_7");
        lab.run("scontrol", "update", "job=" + ragged + "_16", "nice=5");
        lab.run("scontrol", "update", "job=" + sweep + "_8", "name=other");
        lab.awaitState(failed, "FAILED");
        lab.awaitState(done, "COMPLETED");
        until(() -> lab.run("squeue", "-h", "-tR", "-nsweep").lines().count() == 2);
        until(() -> lab.run("squeue", "-h", "-tCG,CF").isBlank());
        // The line of an array whose tasks wait for three reasons would be handed over.
        until(() -> lab.run("squeue", "-h", "-j" + sweep, "-o%r")
                .lines()
                .allMatch(reasons -> reasons.split(",").length < 3));

        String mergedTask = lab.run("squeue", "-h", "-j" + sweep + "_5", "-o%A").strip();
        Stream.of(
                        failed,
                        done,
                        done + "_2",
                        sweep + "_1",
                        sweep + "_5",
                        sweep + "_6",
                        sweep + "_9",
                        mergedTask,
                        stepped + "_5",
                        stepped + "_41",
                        cancelled + "_3",
                        het,
                        het + 1,
                        99_999)
                .forEach(id -> ids.add(id.toString()));
    }

    private long submit(String user, String... options) {
        var command = new ArrayList<>(List.of("sbatch", "--parsable", "--output=/dev/null", "--wrap=sleep 9999"));
        command.addAll(List.of(options));
        String id = SqueueComparison.run(lab, user, command).checked().strip();
        ids.add(id);
        return Long.parseLong(id);
    }

    private void programsAreAnsweredByWeir() {
        answered(SqueueCases.ofPrograms("alice", ids, lab.release().compareTo("24.05") > 0));
        answered(SqueueCases.ofEveryField("root"));
        answered(Stream.of("", "-l", "--me", "-tPD", "-tR", "-r", "--start", "-Aphysics", "-ubob", "-wc1")
                .map(option -> option.isEmpty() ? SqueueCase.of("alice") : SqueueCase.of("alice", option))
                .toList());
    }

    private void combinationsAreEqual() {
        var cases = new SqueueCases(Long.getLong("weir.squeue.seed", 16), ids);
        var calls =
                new ArrayList<>(Stream.generate(cases::next).limit(COMBINATIONS).toList());
        Stream.of("-tR", "-h", "-j" + ids.get(1) + ",99999," + ids.get(0), "-j99999", "-Ojobid,state")
                .forEach(option -> calls.add(SqueueCase.of("bob", "--only-job-state", option)));
        List<Outcome> outcomes = equal(calls);
        var reasons = outcomes.stream()
                .map(Outcome::handedOver)
                .filter(Objects::nonNull)
                .collect(groupingBy(why -> why, counting()));
        long withJobs = outcomes.stream()
                .filter(outcome -> outcome.output().lines().count() > 5)
                .count();
        System.out.println(
                "Of " + calls.size() + " calls of squeue, " + withJobs + " showed jobs. Handed over: " + reasons);
        softly.assertThat(outcomes.stream()
                        .filter(outcome -> outcome.handedOver() == null)
                        .count())
                .as("answered by Weir; the others: %s", reasons)
                .isGreaterThan(COMBINATIONS * 3L / 4);
        softly.assertThat(withJobs).as("answers with jobs").isGreaterThan(COMBINATIONS / 4);
    }

    /** Several submit at once, so that calls arrive while a poll that lacks their job is running. */
    private void aNewJobIsNeverMissing() throws Exception {
        // The Debian 13 root has none.
        boolean hasCurl = ChildProcess.exists("curl");
        Callable<Void> round = () -> {
            long job = lab.sbatch("alice", "--hold", "--wrap", "true");
            var call = SqueueCase.of("alice", "-h", "-u", "alice", "-a", "-o", "<%i>");
            assertThat(hasCurl ? weir.askByScript(call) : weir.ask(call)).contains("<" + job + ">");
            return null;
        };
        var threads = Executors.newFixedThreadPool(SUBMITTERS);
        try {
            for (Future<Void> done : threads.invokeAll(Collections.nCopies(ROUNDS, round))) {
                done.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    private void hiddenPartitionsStayHidden() {
        long secret = submit("alice", "-psecret", "--hold");
        submit("bob", "-pclub", "--hold");

        answered(List.of(
                SqueueCase.of("root"),
                SqueueCase.of("daemon"),
                SqueueCase.of("bob", "--me"),
                SqueueCase.of("alice", "-a"),
                SqueueCase.of("alice", "-psecret,club"),
                SqueueCase.of("alice", "-j" + secret)));
        equal(List.of(
                SqueueCase.of("alice"),
                SqueueCase.of("alice", "--me"),
                SqueueCase.of("alice", "-ubob"),
                SqueueCase.of("bob", "-a", "--hide")));
    }

    private void makeJobsPrivate() throws IOException {
        Files.writeString(lab.slurmConf(), "PrivateData=jobs\n", StandardOpenOption.APPEND);
        lab.run("scontrol", "reconfigure");
        until(() -> lab.attempt("root", "scontrol", "show", "config").out().matches("(?s).*PrivateData +=.jobs.*"));
        until(() -> lab.attempt("daemon", "squeue", "-h", "-ubob").out().contains("bob"));
    }

    /** alice is an ordinary user, bob coordinates her account, and daemon is an operator. */
    private void privateJobsStayPrivate() {
        weir.accounts()
                .put(
                        Lab.CLUSTER,
                        new AccountTree(
                                Map.of("physics", "root", "chemistry", "root"),
                                ImmutableSetMultimap.of("bob", "physics")));
        String bobs = ids.get(2);
        List<Outcome> alices = answered(Stream.of(
                        "-a",
                        "-tall",
                        "-nsweep",
                        "-Achemistry",
                        "-pgpu",
                        "-j" + bobs,
                        "-j" + bobs + "," + ids.get(0),
                        "-r",
                        "--me")
                .map(option -> SqueueCase.of("alice", "-a", option))
                .toList());
        alices.forEach(outcome -> softly.assertThat(outcome.output()).doesNotContain("bob", "root"));
        softly.assertThat(weir.ask(SqueueCase.of("alice", "-ubob")))
                .isEqualTo(weir.ask(SqueueCase.of("alice", "-unobody")));
        answered(List.of(
                SqueueCase.of("daemon"),
                SqueueCase.of("root"),
                SqueueCase.of("bob", "--me"),
                SqueueCase.of("bob", "-j" + bobs)));
        var cases = new SqueueCases(6, ids);
        var calls = new ArrayList<>(
                Stream.generate(cases::next).limit(COMBINATIONS / 6).toList());
        calls.addAll(List.of(
                SqueueCase.of("bob", "-a"),
                SqueueCase.of("bob", "-j" + ids.get(0)),
                SqueueCase.of("bob", "--me", "-j" + ids.get(0))));
        equal(calls);
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(500)).atMost(TestWeir.PATIENCE).until(condition);
    }

    private List<Outcome> answered(List<SqueueCase> calls) {
        List<Outcome> outcomes = equal(calls);
        outcomes.forEach(outcome ->
                softly.assertThat(outcome.handedOver()).as("%s", outcome.call()).isNull());
        return outcomes;
    }

    private List<Outcome> equal(List<SqueueCase> calls) {
        List<Outcome> outcomes = new SqueueComparison(lab, weir).compare(calls);
        outcomes.stream().map(Outcome::difference).filter(Objects::nonNull).forEach(softly::fail);
        return outcomes;
    }
}
