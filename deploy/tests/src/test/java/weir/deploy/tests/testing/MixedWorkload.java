package weir.deploy.tests.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One job of every kind, on a lab from {@link #configure}. They run side by side, and the one that times out takes 60 to
 * 90 s. The <em>standing</em> jobs outlast the rest: some run until {@link #cancelRunning}, and the others wait for ever.
 */
public final class MixedWorkload {
    public static final String AWKWARD_NAME = "it's \"odd\" | a\\b, $HOME `id`; é日本🧪\nsecond line";

    /** The only account of the reservation. */
    private static final String RESERVING_ACCOUNT = "teaching";

    private static final String HOLD_MEMORY =
            "perl -e '$x = q(a) x (%s << 20); do { 1 for 1..9999 } until (times)[0] >= %s; sleep 3'";
    private static final String SAMPLED = "--acctg-freq=task=1";
    private static final String FIRST_RUN_HANGS = "[ \"$SLURM_RESTART_COUNT\" ] || sleep 600";
    private static final String STANDING = "standing-";

    private final Lab lab;
    private final Map<String, Long> jobs = new LinkedHashMap<>();

    private MixedWorkload(Lab lab) {
        this.lab = lab;
    }

    /** What the workload needs of a lab that is not up yet. */
    public static Lab configure(Lab lab) {
        return lab.cloud().conf("PreemptType=preempt/qos", "PreemptMode=REQUEUE", "MessageTimeout=60");
    }

    /** Submits the jobs. Some end only after {@link #interfere}. */
    public static MixedWorkload submit(Lab lab) {
        var workload = new MixedWorkload(lab);
        workload.prepare();
        workload.submitThoseThatTakeTime();
        workload.submitOrdinary();
        workload.submitStanding();
        return workload;
    }

    /** By case, such as "requeued". */
    public long job(String name) {
        return jobs.get(name);
    }

    public String id(String name) {
        return String.valueOf(job(name));
    }

    public List<String> ids() {
        return jobs.values().stream().map(String::valueOf).toList();
    }

    /** Requeues, suspends, preempts, resizes, releases and cancels the jobs that are there for it. */
    public void interfere() {
        // Cancelled before accounting has heard of it, a job gets its end for a start.
        awaitAccounted("PENDING", "cancelled-pending", "array-cancelled-pending");
        lab.runAs("alice", "scancel", id("cancelled-pending"));
        lab.runAs("bob", "scancel", id("array-cancelled-pending"));
        awaitAccounted(
                "RUNNING",
                "suspended",
                "requeued",
                "cancelled-running",
                "preempted",
                "preempted-requeued",
                "resized",
                "standing-suspended",
                "standing-requeued");
        // Runs of one job id are told apart by their submit time, which counts seconds.
        lab.run("sleep", "2");
        lab.run("scontrol", "suspend", id("suspended") + "," + id("standing-suspended"));
        lab.run("scontrol", "requeue", id("requeued") + "," + id("behind-limit") + "_1");
        lab.run("scontrol", "requeuehold", id("standing-requeued"));
        lab.run("scontrol", "update", "JobId=" + id("resized"), "NumNodes=1");
        lab.run("scontrol", "release", id("held"));
        lab.runAs("bob", "scancel", id("cancelled-running"));
        sbatch("urgent", "alice", "sleep 2", "--qos=urgent", "-pgpu", "-wg1", "--gres=gpu:4");
        lab.run("scontrol", "update", "nodename=g2", "state=drain", "reason=fan failure");
        awaitAccounted("SUSPENDED", "suspended");
        // Accounting counts in seconds, and should see a suspension of some length.
        lab.run("sleep", "2");
        lab.run("scontrol", "update", "nodename=g2", "state=resume");
        lab.run("scontrol", "resume", id("suspended"));
        lab.run("touch", gate());
    }

    /** Until only the standing jobs are left, and accounting has heard so. */
    public void awaitEnd() {
        awaitAccounted("TIMEOUT", "timeout");
        awaitOnly(name -> name.startsWith(STANDING));
    }

    /** Leaves only jobs that wait. */
    public void cancelRunning() {
        lab.run("scontrol", "resume", id("standing-suspended"));
        lab.run("scancel", id("standing-running"), id("standing-suspended"));
        awaitOnly(name -> name.startsWith(STANDING) && !name.matches(".*(running|suspended)"));
    }

    private void prepare() {
        lab.run("mkdir", "-m777", lab.dir().resolve("work").toString());
        Stream.of(
                        "account optics parent=physics",
                        "account " + RESERVING_ACCOUNT,
                        "user alice account=optics",
                        "user bob account=" + RESERVING_ACCOUNT,
                        "qos spare",
                        "qos disposable preemptmode=cancel",
                        "qos urgent priority=100 preempt=spare,disposable")
                .forEach(addition -> lab.run(("sacctmgr -iQ add " + addition).split(" ")));
        // slurmdbd tells slurmctld in the background.
        await().atMost(TestWeir.PATIENCE)
                .until(() -> lab.attempt("alice", "sbatch", "--test-only", "--qos=urgent", "--wrap=true")
                                .exitCode()
                        == 0);
        lab.run("scontrol", "update", "PartitionName=gpu", "MaxTime=120");
        lab.run(
                ("scontrol create reservation ReservationName=course StartTime=now Duration=60 Nodes=c2 CoreCnt=4 Accounts="
                                + RESERVING_ACCOUNT)
                        .split(" "));
    }

    private void submitThoseThatTakeTime() {
        sbatch("timeout", "alice", "sleep 600", "-t1", "--mail-type=ALL,TIME_LIMIT,TIME_LIMIT_50,TIME_LIMIT_90");
        sbatch("powered-up", "alice", "sleep 2", "-pcloud");
        sbatch("long", "alice", "srun " + HOLD_MEMORY.formatted(10, 1) + "; srun sleep 30", SAMPLED, "-Aoptics");
        sbatch("dependent", "bob", "sleep 1", "--dependency=afterok:" + id("long"));
        sbatch("delayed", "bob", "sleep 1", "--begin=now+30");
        sbatch("held", "bob", "sleep 1", "--hold");
        sbatch("requeued", "alice", FIRST_RUN_HANGS);
        // Once requeued, the first task waits for the second.
        sbatch(
                "behind-limit",
                "bob",
                "case $SLURM_ARRAY_TASK_ID in 1) " + FIRST_RUN_HANGS + " ;; 2) sleep 35 ;; esac",
                "--array=1-3%1");
        sbatch("preempted", "bob", "sleep 600", "--qos=disposable", "-pgpu", "-wg1", "--gres=gpu:2");
        sbatch("preempted-requeued", "bob", FIRST_RUN_HANGS, "--qos=spare", "-pgpu", "-wg1", "--gres=gpu:2");
        String untilGate = "until [ -e " + gate() + " ]; do sleep 1; done";
        sbatch("suspended", "bob", untilGate);
        // The resize ends the step, since it takes the step's only node.
        sbatch("resized", "alice", "srun -N1 -n1 --relative=1 sleep 600 & " + untilGate, "-N2");
        sbatch(
                "shrinks-itself",
                "alice",
                "srun sleep 2; sleep 1; scontrol update JobId=$SLURM_JOB_ID NumNodes=1; . ./slurm_job_${SLURM_JOB_ID}_resize.sh; srun -N1 -n1 "
                        + HOLD_MEMORY.formatted(10, 1),
                "-N2",
                SAMPLED);
    }

    private void submitOrdinary() {
        sbatch("heterogeneous", "bob", "sleep 2", "-n1", ":", "-pgpu", "-wg2", "--gres=gpu:1", "-n2");
        sbatch("normal", "alice", HOLD_MEMORY.formatted(20, 1), SAMPLED, "--comment=a comment");
        sbatch("failed", "alice", "exit 3");
        sbatch("cancelled-pending", "alice", "true", "--begin=now+1hour");
        sbatch(
                "array",
                "alice",
                "sleep 1; [ $SLURM_ARRAY_TASK_ID != 2 ]",
                "--array=1-3",
                "--mail-type=ALL,ARRAY_TASKS");
        sbatch("array-summary", "bob", "[ $SLURM_ARRAY_TASK_ID != 2 ]", "--array=1-3%1");
        // Unequal tasks, so that the memory formulas of seff's releases differ.
        String unequal = "srun " + HOLD_MEMORY.formatted("(5 + 20 * $ENV{SLURM_PROCID})", 0);
        sbatch(
                "multi-step",
                "alice",
                unequal + "; srun -N1 -n1 sh -c 'exit 7'; srun -J last true",
                "-N2",
                "-n4",
                "--mem=1536",
                "-t1-2",
                SAMPLED);
        sbatch("gpu", "bob", "sleep 1", "-pgpu", "-wg2", "--gres=gpu:a100:2", "-c4", "--mem=8G");
        sbatch("reserved", "bob", "sleep 3", "--reservation=course", "-A" + RESERVING_ACCOUNT, "-c2");
        sbatch("awkward-name", "alice", "true", "--job-name=" + AWKWARD_NAME, "--comment=c|o'm\nent é");
        sbatch("signalled", "alice", "kill -9 $$");
        sbatch("high-exit-code", "bob", "exit 131");
        sbatch("cancelled-running", "bob", "sleep 600");
        sbatch("array-cancelled-pending", "bob", "true", "--array=1-5", "--hold");
        String id = lab.runAs("alice", "srun", "-Jinteractive", "-t10", "--chdir=/tmp", "printenv", "SLURM_JOB_ID");
        jobs.put("interactive", Long.valueOf(id.strip()));
    }

    private void submitStanding() {
        sbatch("standing-running", "alice", "srun sleep 9999", "-wc2", "-t60");
        sbatch("standing-suspended", "bob", "sleep 9999", "-pgpu", "-wg2", "--gres=gpu:1", "-t60");
        sbatch("standing-requeued", "bob", "sleep 9999");
        sbatch("standing-held", "alice", "true", "--hold", "-Aoptics", "--qos=spare");
        sbatch("standing-dependent", "bob", "true", "--dependency=afterok:" + id("standing-held"));
        sbatch("standing-delayed", "alice", "true", "--begin=now+1hour", "-c2");
        sbatch("standing-array", "bob", "true", "--array=1-9%2", "--hold");
        sbatch("standing-too-long", "alice", "true", "-pgpu", "-t180");
    }

    private void awaitOnly(Predicate<String> stays) {
        Set<String> staying = jobs.keySet().stream().filter(stays).map(this::id).collect(Collectors.toSet());
        await().atMost(Duration.ofMinutes(5))
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(() -> {
                    assertThat(lab.run("squeue", "-h", "-o", "%F").lines()).isSubsetOf(staying);
                    assertThat(lab.run("sacct", "-anPX", "-j", String.join(",", ids()), "-o", "JobIDRaw,End")
                                    .lines()
                                    .filter(line -> line.endsWith("Unknown"))
                                    .map(line -> line.substring(0, line.indexOf('|'))))
                            .isSubsetOf(staying);
                });
    }

    private void awaitAccounted(String state, String... names) {
        Stream.of(names).forEach(name -> lab.awaitAccounted(job(name), state));
    }

    private String gate() {
        return lab.dir().resolve("interfered").toString();
    }

    private void sbatch(String name, String user, String script, String... options) {
        var common = Stream.of(
                "--job-name=" + name,
                "-t10",
                "--mail-type=ALL",
                "--mail-user=" + user + "@example.org",
                "--chdir=" + lab.dir().resolve("work"));
        String[] arguments = Stream.of(common, Stream.of(options), Stream.of("--wrap", script))
                .flatMap(part -> part)
                .toArray(String[]::new);
        jobs.put(name, lab.sbatch(user, arguments));
    }
}
