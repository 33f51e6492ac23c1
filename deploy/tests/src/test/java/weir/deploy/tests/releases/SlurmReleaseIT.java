package weir.deploy.tests.releases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import com.google.common.collect.Table;
import com.google.common.io.Closer;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weir.connectors.relay.RelayProcess;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.writeback.CommentPolicy;
import weir.connectors.slurm.writeback.SacctmgrComments;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.MixedWorkload;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Runs;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;
import weir.schemas.testing.Checkout;

/**
 * All that depends on Slurm's release, against the one that is first on the path. One run of the mixed workload feeds a
 * Weir of each mode, and the tests follow it in order. It leaves a recording and each Weir's export in
 * deploy/tests/target/recordings.
 */
@Tag("release")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SlurmReleaseIT {
    private static final int QUESTIONS = 150;
    private static final int SEEDED_CALLS = 200;

    /** The jobs that are waited for, and the exit code that each must give. */
    private static final Map<String, Integer> WAITED_FOR = ImmutableMap.<String, Integer>builder()
            .put("powered-up", 0)
            .put("dependent", 0)
            .put("delayed", 0)
            .put("held", 0)
            .put("requeued", 0)
            .put("behind-limit", 0)
            .put("preempted-requeued", 0)
            .put("shrinks-itself", 0)
            .put("heterogeneous", 0)
            .put("preempted", 1)
            .put("array", 1)
            .put("cancelled-pending", 1)
            .put("array-cancelled-pending", 1)
            .put("timeout", 1)
            .build();

    private static final Closer closer = Closer.create();
    private static final Map<Mode, SmtpServer> smtp = new EnumMap<>(Mode.class);
    private static final Table<Mode, String, CompletableFuture<TestWeir.Result>> waiters = HashBasedTable.create();
    private static String release;
    private static Lab lab;
    private static WireTap tap;
    private static Weirs weirs;
    private static MixedWorkload workload;
    private static long began;
    private static UsageReport sreport;

    @BeforeAll
    static void startTheWorkload() throws IOException {

        lab = MixedWorkload.configure(Lab.create());
        tap = closing(new WireTap(lab.dbdPort()));
        weirs = closing(new Weirs());
        closing(new RelayProcess(
                lab.sparePort(), tap.port(), weirs.get(Mode.RELAY).spoolDir(), "--dedupe", "--submit-lines"));
        closing(lab);
        installHook();
        lab.dbdVia(lab.sparePort()).start();
        release = lab.release();
        assertThat(release).startsWith(System.getProperty("weir.slurm", ""));
        Recording.COMMANDS.forEach(lab::program);
        lab.program("sacctmgr");
        weirs.forEach((mode, weir) -> {
            smtp.put(mode, closing(SmtpServer.start()));
            weir.set(smtp.get(mode).settings())
                    .set("accounting.submit-lines", true)
                    .set("stand-ins.patience", "20s");
        });
        weirs.start(lab.program("sacct").getParent(), lab.sqlSettings());

        began = Instant.now().getEpochSecond();
        workload = MixedWorkload.submit(lab);
        weirs.forEach((mode, weir) -> WAITED_FOR
                .keySet()
                .forEach(name -> waiters.put(
                        mode,
                        name,
                        CompletableFuture.supplyAsync(
                                () -> weir.cli("wait", workload.id(name), "--timeout", "10m"),
                                SlurmReleaseIT::inBackground))));
        workload.interfere();
    }

    @AfterAll
    static void stop() throws IOException {
        try (closer) {
            if (workload != null) {
                Path dir = Files.createDirectories(recordingDir());
                weirs.forEach((mode, weir) -> weir.cli(
                        "export",
                        dir.resolve(mode.label() + "-" + began + ".avro").toString()));
            }
        }
    }

    @Test
    @Order(1)
    void thePollKnowsWaitingJobsAsSqueueShowsThemAndEveryNode() {
        String ids = Stream.of("held", "dependent", "delayed", "array", "too-long", "requeued")
                .map(name -> workload.id("standing-" + name))
                .collect(Collectors.joining(","));

        weirs.awaitNo((mode, weir) -> {
            var squeue = lab.run("squeue", "-h", "-j", ids, "-o", "%i|%j|%u|%a|%P|%q|%T|%r")
                    .lines()
                    .sorted()
                    .toList();
            var shown = weir.cli(
                            "jobs", "-anPX", "-j", ids, "-o", "JobID,JobName,User,Account,Partition,QOS,State,Reason")
                    .ok()
                    .lines()
                    .sorted()
                    .toList();
            return squeue.size() == 6 && shown.equals(squeue)
                    ? List.of()
                    : List.of("squeue " + squeue + "\n  Weir " + shown);
        });
        weirs.forEach((mode, weir) -> {
            List<Sample> samples = weir.read(weir.topics().samples()).stream()
                    .map(TopicRecord::value)
                    .toList();
            assertThat(samples).extracting(Sample::getFailure).containsOnlyNulls();
            assertThat(samples.stream().flatMap(sample -> sample.getNodes().stream()))
                    .extracting(NodeStatus::getNode)
                    .contains("c1", "c2", "g1", "g2");
            assertThat(samples).anyMatch(sample -> !sample.getFigures().isEmpty());
        });
    }

    @Test
    @Order(2)
    void waitersLearnHowEachJobEnded() {
        workload.awaitEnd();

        weirs.awaitNo((mode, weir) -> waiters.row(mode).entrySet().stream()
                .filter(waiter -> !waiter.getValue().isDone()
                        || waiter.getValue().join().exitCode() != WAITED_FOR.get(waiter.getKey()))
                .map(waiter -> waiter.getKey() + ": " + waiter.getValue().getNow(null))
                .toList());
        weirs.forEach((mode, weir) -> assertThat(weir.cli("wait", workload.id("standing-running"), "--until", "started")
                        .ok())
                .isEqualTo("c2\n"));
    }

    /** Before the next test mends Slurm's table, since the stand-in must repeat Slurm's mistakes. */
    @Test
    @Order(3)
    void theStandInPrintsWhatSacctPrintsOrHandsOver() {
        var cases = new SacctCases(lab, workload, began);
        var comparison = new SacctComparison(lab, weirs.all(), false);
        List<SacctCase> seeded = cases.seeded(SEEDED_CALLS);
        // Later releases have time limits for steps, and file a resized job's steps in another way.
        boolean imitatesSteps = release.compareTo("25.05") < 0;

        comparison.check(cases.ofProgramsById(), mode -> imitatesSteps);
        // With no poll, nothing shows what the relay missed before Weir began.
        comparison.check(cases.ofProgramsByWindow(), mode -> imitatesSteps && mode != Mode.RELAY);
        comparison.check(cases.ofPeople(), mode -> imitatesSteps);
        comparison.check(Stream.concat(cases.others().stream(), seeded.stream()).toList(), mode -> false);

        for (Mode mode : Mode.values()) {
            assertThat(comparison.answered(mode, seeded)).as(mode.label()).isGreaterThan(SEEDED_CALLS / 8);
        }
    }

    @Test
    @Order(4)
    void everyColumnIsSacctsWhileJobsRunAndWait() {
        // An intended difference: 22.05 lets the row after a resize start with the first, and so counts that time
        // twice.
        if (release.startsWith("22.05")) {
            lab.sql("update lab_job_table set time_start = time_submit where time_start between 1 and time_submit");
        }

        assertThat(sacct().runs().map(run -> run.get("State").split(" ")[0]))
                .contains(
                        "COMPLETED",
                        "FAILED",
                        "CANCELLED",
                        "TIMEOUT",
                        "REQUEUED",
                        "RESIZING",
                        "PREEMPTED",
                        "RUNNING",
                        "SUSPENDED",
                        "PENDING");
        assertThat(sacct().rows())
                .anyMatch(row -> Listing.isStep(row)
                        && row.get("NNodes").equals("2")
                        && row.get("State").equals("COMPLETED"));
        awaitSacctsColumns();
    }

    @Test
    @Order(5)
    void filtersSelectTheSameRowsInTheSameOrderAndLayoutsAgreeToTheByte() {
        var ids = new ArrayList<>(workload.ids());
        // Weir differs on purpose in how it shows this name in a table.
        ids.remove(workload.id("awkward-name"));
        ids.addAll(List.of(
                workload.id("array") + "_1",
                workload.id("array") + "_3",
                workload.id("heterogeneous") + "+1",
                String.valueOf(workload.job("heterogeneous") + 1),
                workload.id("multi-step") + ".1",
                workload.id("multi-step") + ".batch",
                workload.id("standing-array") + "_2",
                "424242"));
        var questions = new SacctQuestions(lab, ids, began, Instant.now().getEpochSecond());
        var differences = new ArrayList<String>();
        var answers = new HashSet<String>();

        for (List<String> options : Iterables.concat(questions.layouts(), questions.filters(QUESTIONS))) {
            String expected = questions.sacct(options);
            answers.add(expected);
            SacctQuestions.difference(weirs.get(Mode.SQL), options, expected).ifPresent(differences::add);
        }

        assertThat(differences).isEmpty();
        assertThat(answers).as("different answers").hasSizeGreaterThan(QUESTIONS / 5);
    }

    @Test
    @Order(6)
    void everyColumnIsSacctsOnceNothingRuns() throws IOException {
        workload.cancelRunning();
        sreport = UsageReport.of(lab);

        try {
            awaitSacctsColumns();
        } finally {
            lab.run("sacctmgr", "show", "qos");
            new Recording(recordingDir())
                    .save(lab, Listing.ask(lab, workload.ids()), sreport, tap.capture(), allCalls());
        }
    }

    @Test
    @Order(7)
    void usageIsSreports() {
        Listing sacct = sacct();

        weirs.awaitNo((mode, weir) -> sreport.differences(weir, sacct));
    }

    @Test
    @Order(8)
    void noRunWasDoubledLeftOpenOrClosedEarly() {
        Map<String, String> ends = sacct().runs()
                .collect(Collectors.toMap(
                        run -> Lab.CLUSTER + "/" + run.get("JobIDRaw") + "/" + run.get("Submit"),
                        run -> run.get("End")));

        weirs.forEach((mode, weir) -> {
            assertThat(weir.latest(weir.topics().jobs()).keySet())
                    .as(mode.label())
                    .containsExactlyInAnyOrderElementsOf(ends.keySet());
            var ended = new HashSet<String>();
            for (var entry : weir.read(weir.topics().jobs())) {
                Run run = entry.value();
                if (run != null && Runs.ended(run)) {
                    ended.add(entry.key());
                    // Sources differ by a second or two about an end.
                    Long trueEnd = Longs.tryParse(ends.getOrDefault(entry.key(), ""));
                    if (trueEnd != null && run.getEndTime() != null) {
                        assertThat(run.getEndTime())
                                .as("%s: an end of %s", mode.label(), entry.key())
                                .isGreaterThanOrEqualTo(trueEnd - 2);
                    }
                }
                assertThat(run == null || Runs.ended(run) || !ended.contains(entry.key()))
                        .as("%s: %s was opened again", mode.label(), entry.key())
                        .isTrue();
            }
            ends.forEach((key, end) -> assertThat(ended.contains(key))
                    .as("%s: %s has ended", mode.label(), key)
                    .isEqualTo(!end.equals("Unknown")));
        });
    }

    @Test
    @Order(9)
    void everyMailThatSlurmAskedForCameOnceWithTheJobsOutcome() throws IOException {
        List<String> asked = Recording.callsIn(allCalls()).stream()
                .filter(Call::isMail)
                .map(call ->
                        call.env().getOrDefault("SLURM_ARRAY_JOB_ID", call.env().get("SLURM_JOB_ID")))
                .toList();
        Listing sacct = sacct();
        assertThat(asked).hasSizeGreaterThan(60);

        smtp.forEach((mode, server) -> {
            List<ReceivedMail> mails = server.awaitMails(asked.size());
            assertThat(mails)
                    .as(mode.label())
                    .extracting(mail -> mail.jobId().split("[_+]")[0])
                    .containsExactlyInAnyOrderElementsOf(asked);
            assertThat(mails).extracting(ReceivedMail::messageId).doesNotHaveDuplicates();
            for (String name : List.of(
                    "normal",
                    "failed",
                    "timeout",
                    "powered-up",
                    "requeued",
                    "preempted",
                    "shrinks-itself",
                    "cancelled-running")) {
                var run = Streams.findLast(
                                sacct.runs().filter(row -> row.get("JobIDRaw").equals(workload.id(name))))
                        .orElseThrow();
                assertThat(mails)
                        .as("%s: %s", mode.label(), name)
                        .filteredOn(mail -> mail.jobId().equals(workload.id(name))
                                && mail.type().matches("ENDED|FAILED"))
                        .singleElement()
                        .satisfies(mail -> assertThat(run.get("State")).startsWith(mail.header("X-Slurm-Job-State")))
                        .satisfies(mail -> assertThat(mail.text()).contains(" core time"));
            }
        });
    }

    @Test
    @Order(10)
    void reportsFollowTheFormulasOfThisReleasesSeff() {
        Listing sacct = sacct();
        for (String name : List.of("normal", "long", "multi-step")) {
            var rows = sacct.rows().stream()
                    .filter(row -> row.get("JobIDRaw").split("\\.")[0].equals(workload.id(name)))
                    .toList();
            var run = rows.get(0);
            double cpu = 100.0
                    * Math.round(SlurmTime.parseMicros(run.get("TotalCPU")).orElseThrow() / 1e6)
                    / Long.parseLong(run.get("CPUTimeRAW"));
            long used = rows.stream()
                    .skip(1)
                    .filter(step -> !step.get("MaxRSS").isEmpty())
                    .mapToLong(step -> release.compareTo("24.11") < 0
                            ? Size.parse(step.get("MaxRSS"), 1) * Long.parseLong(step.get("NTasks"))
                            : Size.parse(step.get("TRESUsageInTot").replaceAll(".*\\bmem=([^,]*).*", "$1"), 1))
                    .max()
                    .orElseThrow();
            double memory = 100.0 * used / Tres.parse(run.get("AllocTRES")).memoryBytes();

            assertThat(memory).isPositive();
            weirs.forEach((mode, weir) -> {
                JsonNode seff =
                        weir.cli("report", workload.id(name), "--json").json().path("seff");
                assertThat(seff.path("cpu_percent").asDouble(-1))
                        .as("%s: %s", mode.label(), name)
                        .isCloseTo(cpu, within(0.006));
                assertThat(seff.path("memory_percent").asDouble(-1))
                        .as("%s: %s", mode.label(), name)
                        .isCloseTo(memory, within(0.006));
            });
        }
    }

    @Test
    @Order(11)
    void aBackfillPageThatBeginsInTheMiddleOfAJobLosesNoStep() {
        Listing all = sacct();
        long lateInTheJob = all.runs()
                .filter(run -> run.get("JobIDRaw").equals(workload.id("long")))
                .mapToLong(run -> Long.parseLong(run.get("End")) - 5)
                .sum();
        var sacct = new Listing(
                all.columns(),
                all.rows().stream()
                        .filter(row -> row.get("JobIDRaw").split("\\.")[0].equals(workload.id("long")))
                        .toList());

        try (TestWeir fresh = TestWeir.create()
                .brokerOf(weirs.get(Mode.SACCT))
                .set("kafka.partitions", 1)
                .set("accounting.source", "sacct")
                .set("accounting.sacct", lab.program("sacct"))
                .set("accounting.poll", false)
                .start()) {
            // The first page is an hour long.
            fresh.cli("backfill", "--since", String.valueOf(lateInTheJob - 3600))
                    .ok();

            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() ->
                            assertThat(sacct.differences(fresh, Mode.SACCT)).isEmpty());
        }
    }

    @Test
    @Order(12)
    void sacctmgrWritesEachLatestRunsCommentOrIsRefusedWhereItWouldChangeTheCase() throws Exception {
        var comments = new SacctmgrComments(
                lab.program("sacct").toString(),
                lab.program("sacctmgr").toString(),
                new CommentPolicy(false),
                new Throttle(Rate.perSecond(100), Clock.systemUTC()));
        TestWeir weir = weirs.get(Mode.SACCT);
        String ids = Stream.of("normal", "array", "heterogeneous", "requeued", "shrinks-itself")
                .map(workload::id)
                .collect(Collectors.joining(","));
        List<String> latest = lab.run(
                        "env",
                        "SLURM_TIME_FORMAT=%s",
                        "sacct",
                        "-anPX",
                        "--delimiter=/",
                        "-j",
                        ids,
                        "-o",
                        "Cluster,JobIDRaw,Submit,State")
                .lines()
                .filter(line -> !line.endsWith("RESIZING"))
                .map(line -> line.substring(0, line.lastIndexOf('/')))
                .toList();
        Map<String, Run> known = weir.latest(weir.topics().jobs());
        List<Run> runs = latest.stream()
                .map(key -> Run.newBuilder(known.get(key))
                        .setStatsSummary("JS1:H4s+" + key + "==")
                        .build())
                .toList();

        if (release.startsWith("22.05")) {
            assertThatThrownBy(() -> comments.store(Lab.CLUSTER, runs)).hasMessageContaining("lower case");
            return;
        }
        comments.store(Lab.CLUSTER, runs);

        // sacctmgr cannot tell a resized job's rows apart, so that job is skipped.
        assertThat(sacct().runs().filter(run -> !run.get("AdminComment").isEmpty()))
                .hasSize(7)
                .allSatisfy(run -> assertThat(run.get("AdminComment"))
                        .isEqualTo("JS1:H4s+lab/" + run.get("JobIDRaw") + "/" + run.get("Submit") + "=="));
    }

    /** Last, since it starts slurmdbd and one Weir again. */
    @Test
    @Order(13)
    void underPrivateDataTheStandInShowsNobodyMoreThanSacctDoes() throws IOException {
        lab.run("sacctmgr", "-i", "add", "coordinator", "account=physics", "names=bob");
        Files.writeString(lab.dir().resolve("etc/slurmdbd.conf"), "PrivateData=jobs\n", StandardOpenOption.APPEND);
        lab.stopDaemon("slurmdbd");
        lab.startDaemon("slurmdbd");
        TestWeir weir = weirs.get(Mode.SQL);
        weir.stop();
        weir.set("access.anonymous", false)
                .set("access.munge.socket", lab.mungeSocket())
                .start();
        var comparison = new SacctComparison(lab, Map.of(Mode.SQL, weir), true);
        String alices = workload.id("normal");
        String bobs = workload.id("gpu");
        SacctCase hidden = SacctCase.of("alice", "-j " + bobs);
        SacctCase missing = SacctCase.of("alice", "-j 424242");
        SacctCase everyones = SacctCase.of("alice", "-aXP -o JobID,User,State");

        comparison.check(
                List.of(
                        everyones,
                        SacctCase.of("alice", "-l -j " + alices),
                        SacctCase.of("alice", "-P -N g1 -o JobID,User"),
                        SacctCase.of("bob", "-XP"),
                        SacctCase.of("bob", "-j " + bobs),
                        SacctCase.of("root", "-XP")),
                mode -> true);
        comparison.check(
                List.of(
                        hidden,
                        missing,
                        SacctCase.of("alice", "-j " + alices + "," + bobs),
                        SacctCase.of("alice", "-XP -u bob"),
                        SacctCase.of("alice", "-aXP --name gpu"),
                        SacctCase.of("bob", "-aXP"),
                        SacctCase.of("bob", "-j " + alices)),
                mode -> false);

        assertThat(comparison.reply(Mode.SQL, everyones)).contains("|alice|").doesNotContain("|bob|");
        assertThat(comparison.reply(Mode.SQL, hidden).replace(bobs, "424242"))
                .as("the reason for a hand-over")
                .isEqualTo(comparison.reply(Mode.SQL, missing));
    }

    /** A site's own script, which passes each call on to every spool that should have it. */
    private static void installHook() throws IOException {
        for (Path spool : List.of(allCalls(), spool(Mode.SACCT), spool(Mode.SQL), spool(Mode.RELAY))) {
            Files.createDirectories(spool);
        }
        Path script = Shell.script(lab.dir().resolve("site-hook"), """
                spools='%s %s'
                [ "$JOBSTATE" ] || spools="$spools %s %s"
                for spool in $spools; do WEIR_SPOOL=$spool '%s' "$@"; done
                """.formatted(
                        allCalls(),
                        spool(Mode.SQL),
                        spool(Mode.SACCT),
                        spool(Mode.RELAY),
                        Checkout.path("deploy/hooks/weir-hook")));
        Stream.of("PrologSlurmctld", "EpilogSlurmctld", "MailProg", "JobCompLoc")
                .forEach(key -> lab.conf(key + "=" + script));
        lab.conf("JobCompType=jobcomp/script");
    }

    private static Path spool(Mode mode) {
        return weirs.get(mode).spoolDir();
    }

    private static Path allCalls() {
        return lab.dir().resolve("calls");
    }

    private static Path recordingDir() {
        return Checkout.path("deploy/tests/target/recordings/slurm-" + release);
    }

    private static void awaitSacctsColumns() {
        weirs.awaitNo((mode, weir) -> sacct().differences(weir, mode));
    }

    private static Listing sacct() {
        return Listing.parse(Listing.ask(lab, workload.ids()));
    }

    private static void inBackground(Runnable task) {
        var thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    private static <T extends AutoCloseable> T closing(T resource) {
        closer.register(() -> {
            try {
                resource.close();
            } catch (Exception e) {
                throw new IOException(e);
            }
        });
        return resource;
    }
}
