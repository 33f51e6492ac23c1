package weir.deploy.api.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.InputStream;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.slurm.TimeSpelling;

/** Asks a real sacct and Weir the same questions about the same cluster. */
class SacctDifferentialIT {
    private static final int QUESTIONS = 300;
    /** A POSIX zone in which it is about noon, so that the default window does not move during the test. */
    private static final String ZONE = "LAB" + (LocalTime.now(ZoneOffset.UTC).getHour() - 12);

    private static final List<String> STATES = List.of(
            "PD", "pending", "R", "RUNNING", "S", "suspended", "CD", "COMPLETED", "CA", "F", "RQ", "RS", "TO", "NF");
    /** The columns that do not move while a job runs. */
    private static final String STEADY =
            "JobID,JobIDRaw,DBIndex,Cluster,User,UID,Group,GID,Account,Partition,QOS,State,ExitCode,"
                    + "DerivedExitCode,Submit,Eligible,Start,End,Timelimit,TimelimitRaw,NCPUS,AllocCPUS,ReqCPUS,NNodes,ReqNodes,"
                    + "NTasks,NodeList,ReqMem,ReqTRES,AllocTRES,TotalCPU,UserCPU,SystemCPU,MaxRSS,MaxVMSize,"
                    + "Reason,Comment,AdminComment,Constraints,Reservation,WCKey,WorkDir,JobName";

    private static final List<String> ids = new ArrayList<>();
    private static final List<String> unended = new ArrayList<>();
    private static Lab lab;
    private static TestWeir weir;
    private static long began;
    private static long settled;

    @BeforeAll
    static void runAWorkloadAndBackfillIt() {
        lab = Lab.create().conf("JobAcctGatherFrequency=1").start();
        began = Instant.now().getEpochSecond();
        weir = TestWeir.create()
                .set(Map.of(
                        "accounting.url",
                        lab.jdbcUrl(),
                        "accounting.user",
                        Lab.DB_USER,
                        "accounting.password",
                        Lab.DB_PASSWORD))
                .set("accounting.poll", false);
        runWorkload();
        weir.start().cli("backfill", "--since", "now-1hour").ok();
    }

    @AfterAll
    static void stop() {
        try (Lab cluster = lab) {
            if (weir != null) {
                weir.close();
            }
        }
    }

    private static void runWorkload() {
        long running = submit("alice", "-J", "forever", "-w", "c2", "--wrap", "srun sleep 9999");
        long suspended = submit("bob", "-p", "gpu", "--gres=gpu:1", "--wrap", "sleep 9999");
        long resumed = submit("alice", "-J", "paused", "--wrap", "sleep 9999");
        long requeued = submit("bob", "--wrap", "sleep 9999");
        long resized = submit("alice", "-N2", "--wrap", "sleep 9999");
        long held = submit("bob", "--hold", "--wrap", "true");
        long later = submit("alice", "--begin=now+1hour", "--wrap", "true");
        long dropped = submit("bob", "--begin=now+1hour", "-c2", "--wrap", "true");
        long blocked = submit(
                "alice",
                "-p",
                "gpu",
                "-w",
                "g[1-2]",
                "-N2",
                "--gres=gpu:4",
                "--dependency=after:" + suspended,
                "--wrap",
                "true");
        long waitingTasks = submit("bob", "--array=1-9%2", "--hold", "--wrap", "true");
        long array = submit("alice", "--array=0-3%2", "--wrap", "sleep 1; exit $((SLURM_ARRAY_TASK_ID % 2))");
        long het = submit("bob", "-n1", ":", "-n2", "-p", "cpu", "--wrap", "sleep 1");
        long steps = submit(
                "alice",
                "-N2",
                "-n4",
                "--mem=1536",
                "-t",
                "1-2",
                "--comment=two words",
                "--wrap",
                "srun sleep 2; srun -N1 -n1 -w c2 false; srun -J last true");
        long failed = submit("bob", "-J", "a rather long name", "--wrap", "exit 131");
        ids.addAll(List.of(
                array + "_1",
                array + "_3",
                het + "+1",
                String.valueOf(het + 1),
                steps + ".1",
                steps + ".batch",
                waitingTasks + "_2",
                "424242"));
        Stream.of(running, suspended, held, later, blocked, waitingTasks, requeued)
                .forEach(job -> unended.add(job.toString()));

        Stream.of(running, suspended, resumed, requeued, resized).forEach(job -> lab.awaitAccounted(job, "RUNNING"));
        // Rows of one job id are told apart by their submit time, which counts seconds.
        long allRunning = Instant.now().getEpochSecond();
        await().atMost(TestWeir.PATIENCE).until(() -> Instant.now().getEpochSecond() > allRunning + 1);
        lab.run("scontrol", "suspend", suspended + "," + resumed);
        lab.run("scontrol", "requeuehold", String.valueOf(requeued));
        lab.run("scontrol", "update", "JobId=" + resized, "NumNodes=1");
        lab.awaitAccounted(steps, "COMPLETED");
        lab.run("scontrol", "resume", String.valueOf(resumed));
        lab.awaitAccounted(het, "COMPLETED");
        lab.awaitAccounted(failed, "FAILED");
        lab.runAs("alice", "scancel", String.valueOf(resumed), String.valueOf(resized));
        // An intended difference: cancelled before accounting has heard of it, a job gets its end as its start.
        lab.awaitAccounted(dropped, "PENDING");
        lab.run("scancel", String.valueOf(dropped));
        Stream.of(resumed, dropped).forEach(job -> lab.awaitAccounted(job, "CANCELLED"));
        await().atMost(TestWeir.PATIENCE)
                .until(() -> lab.run("squeue", "-h", "-o", "%F").lines().allMatch(unended::contains));

        // slurmctld reports in the background, so wait until accounting has all of it.
        await().atMost(TestWeir.PATIENCE).untilAsserted(() -> {
            List<String> open = sacct("-nPD", "-j", String.join(",", ids), "-o", "JobIDRaw,End")
                    .lines()
                    .filter(line -> line.endsWith("Unknown") && !line.startsWith(resized + "."))
                    .map(line -> line.split("[.|]", -1)[0])
                    .toList();
            assertThat(new HashSet<>(open)).containsExactlyInAnyOrderElementsOf(unended);
            assertThat(sacct("-nPX", "-j", blocked + "," + requeued, "-o", "State,Eligible"))
                    .doesNotContain("RUNNING", "REQUEUED")
                    .doesNotStartWith("PENDING|Unknown");
        });
        settled = Instant.now().getEpochSecond();
        // A requeued job becomes eligible some seconds later, which must not fall between two answers to one question.
        lab.sql("update lab_job_table set time_eligible = time_submit where time_eligible > time_submit and id_job = "
                + requeued);
        // An intended difference: 22.05 lets the row after a resize start with the first, and so counts that time
        // twice.
        lab.sql("update lab_job_table set time_start = time_submit where time_start between 1 and time_submit");
    }

    private static long submit(String user, String... arguments) {
        long job = lab.sbatch(user, arguments);
        ids.add(String.valueOf(job));
        return job;
    }

    @Test
    void randomFiltersSelectTheSameRunsAndStepsInTheSameOrder() {
        var random = new Random(20_260_301);
        var differences = new ArrayList<String>();
        var answers = new HashSet<String>();
        for (int question = 0; question < QUESTIONS; question++) {
            String[] options = randomOptions(random).toArray(String[]::new);
            String expected = sacct(options);
            answers.add(expected);
            difference(expected, options).ifPresent(differences::add);
        }
        assertThat(differences).isEmpty();
        assertThat(answers).as("different answers").hasSizeGreaterThan(QUESTIONS / 5);
    }

    @Test
    void everyColumnAgrees() {
        assertSame("-PD", "-j", String.join(",", ids), "-o", STEADY);
        assertSame(
                "-PD",
                "-S",
                at(began),
                "-E",
                "now",
                "-s",
                "CD,CA,F,RQ,RS",
                "-o",
                "JobID,Elapsed,ElapsedRaw,Suspended,CPUTime,CPUTimeRAW,AllocNodes");
        assertSame("-PX", "-S", at(began), "-E", "now", "-s", "CD,F", "-o", "JobID,Reserved");
    }

    @Test
    void layoutsAgreeToTheByte() {
        String since = "--start=" + at(began);
        assertSame(since);
        assertSame(since, "-b");
        assertSame(since, "-o", "jobid%-20,jobn%4,state%25,st,nodel,user%-6,ncp%2,submit,end%10,maxrss,reqm");
        assertSame(since, "-p", "--delimiter=;;", "-o", "JobID,State");
        assertSame(since, "-nP", "--units=G", "-o", "JobID,ReqMem,AllocTRES,MaxRSS");
        assertSame(since, "-nP", "--noconvert", "-o", "JobID,ReqMem,ReqTRES,MaxRSS");
    }

    private static List<String> randomOptions(Random random) {
        var options = new ArrayList<>(List.of("-nP", "-o", "JobID,JobIDRaw,State,Submit,Start,End"));
        maybe(random, 25, options, "-j", ids);
        maybe(random, 45, options, "-s", STATES);
        maybe(random, 15, options, "-a", List.of());
        maybe(random, 20, options, "-u", List.of("alice", "bob", "root"));
        maybe(random, 5, options, "-a", List.of());
        maybe(random, 15, options, "-A", List.of("physics", "Chemistry", "none"));
        maybe(random, 15, options, "-r", List.of("cpu", "gpu"));
        maybe(random, 20, options, "-N", List.of("c1", "c2", "g1", "g[1-2]", "c[1-2]"));
        maybe(random, 10, options, "-M", List.of("lab"));
        maybe(random, 5, options, "--name", List.of("wrap", "paused", "forever"));
        maybe(random, 40, options, "-X", List.of());
        maybe(random, 50, options, "-D", List.of());
        long one = random.nextLong(began - 1, settled);
        long other = random.nextLong(began - 1, settled);
        int window = random.nextInt(10);
        if (window < 7) {
            options.addAll(List.of("-S", at(Math.min(one, other))));
        }
        // With -s alone the window begins now, so an earlier end would be an error.
        if (window < 5 || (window == 7 && !options.contains("-s"))) {
            options.addAll(List.of("-E", window == 0 ? "now+2hours" : at(Math.max(one, other))));
        }
        return options;
    }

    private static void maybe(Random random, int percent, List<String> options, String flag, List<String> values) {
        if (random.nextInt(100) < percent) {
            options.add(flag);
            if (!values.isEmpty()) {
                var shuffled = new ArrayList<>(values);
                Collections.shuffle(shuffled, random);
                // An intended difference: sacct drops a job's other steps if one of them is named before the job.
                options.add(shuffled.stream()
                        .limit(1 + random.nextInt(Math.max(1, values.size() / 3)))
                        .sorted(Comparator.comparing(value -> value.contains(".")))
                        .collect(Collectors.joining(",")));
            }
        }
    }

    private static void assertSame(String... options) {
        String expected = sacct(options);
        assertThat(expected.lines()).hasSizeGreaterThan(3);
        assertThat(difference(expected, options)).isEmpty();
    }

    /** Only the lines that differ, since whole answers are too long to compare by eye. */
    private static Optional<String> difference(String expected, String... options) {
        String actual = jobs(options);
        if (actual.equals(expected)) {
            return Optional.empty();
        }
        return Optional.of("\n" + String.join(" ", options) + linesOnlyIn("sacct", expected, actual)
                + linesOnlyIn("weir ", actual, expected));
    }

    private static String linesOnlyIn(String label, String one, String other) {
        List<String> others = other.lines().toList();
        return one.lines()
                .filter(line -> !others.contains(line))
                .map(line -> "\n  " + label + " " + line)
                .collect(Collectors.joining());
    }

    private static String at(long time) {
        return LocalDateTime.ofInstant(Instant.ofEpochSecond(time), TimeSpelling.zone(ZONE))
                .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    }

    private static String sacct(String... options) {
        return Shell.run(Map.of("SLURM_CONF", lab.slurmConf().toString(), "TZ", ZONE), List.of(words("sacct", options)))
                .checked();
    }

    private static String jobs(String... options) {
        return weir.cli(Map.of("TZ", ZONE), InputStream.nullInputStream(), words("jobs", options))
                .ok();
    }

    private static String[] words(String command, String... options) {
        return Stream.concat(Stream.of(command), Stream.of(options)).toArray(String[]::new);
    }
}
