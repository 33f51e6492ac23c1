package weir.deploy.tests.testing;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One job of every kind, on a lab. They run side by side. The one that times out takes 60 to 90 s, so a test can do
 * other work between {@link #start} and {@link #awaitEnd}.
 */
public final class MixedWorkload {
    public static final String AWKWARD_NAME = "it's \"odd\" | a\\b, $HOME `id`; é日本🧪\nsecond line";

    private static final String HOLD_MEMORY = "perl -e '$x = q(a) x (%s << 20); 1 until ((times)[0] >= %s); sleep 3'";

    private static final String SAMPLED = "--acctg-freq=task=1";

    private final Lab lab;
    private final Map<String, Long> jobs = new LinkedHashMap<>();

    private MixedWorkload(Lab lab) {
        this.lab = lab;
    }

    /** Submits the jobs, and requeues, suspends and cancels those that are there for it. */
    public static MixedWorkload start(Lab lab) {
        var workload = new MixedWorkload(lab);
        workload.submit();
        workload.interfere();
        return workload;
    }

    /** By case, such as "requeued". */
    public long job(String name) {
        return jobs.get(name);
    }

    /** For sacct -j. */
    public String ids() {
        return jobs.values().stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    public void awaitEnd() {
        lab.awaitAccounted(job("timeout"), "TIMEOUT");
        lab.awaitAccounted(job("requeued"), "COMPLETED");
        lab.awaitQueueEmpty();
    }

    private void submit() {
        sbatch("timeout", "alice", "sleep 600", "-t1", "--mail-type=ALL,TIME_LIMIT,TIME_LIMIT_50,TIME_LIMIT_90");
        sbatch("heterogeneous", "bob", "sleep 2", "-n1", ":", "-pgpu", "--gres=gpu:1", "-n2");
        sbatch("normal", "alice", HOLD_MEMORY.formatted(20, 1), SAMPLED, "--comment=a comment");
        sbatch("failed", "alice", "exit 3");
        sbatch("cancelled-pending", "alice", "true", "--begin=now+1hour");
        sbatch("requeued", "alice", "[ \"$SLURM_RESTART_COUNT\" ] || sleep 600");
        sbatch("suspended", "bob", "until [ -e " + lab.dir().resolve("resumed") + " ]; do sleep 1; done");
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
                unequal + "; srun -N1 -n1 sh -c 'exit 7'; srun true",
                "-N2",
                "-n4",
                "--mem=2G",
                SAMPLED);
        sbatch("gpu", "bob", "sleep 1", "-pgpu", "--gres=gpu:a100:2", "-c4", "--mem=8G");
        sbatch("awkward-name", "alice", "true", "--job-name=" + AWKWARD_NAME, "--comment=c|o'm\nent é");
        sbatch("signalled", "alice", "kill -9 $$");
        sbatch("cancelled-running", "bob", "sleep 600");
        sbatch("array-cancelled-pending", "bob", "true", "--array=1-5", "--hold");
        String id = lab.runAs("alice", "srun", "-Jinteractive", "-t10", "--chdir=/tmp", "printenv", "SLURM_JOB_ID");
        jobs.put("interactive", Long.valueOf(id.strip()));
    }

    private void interfere() {
        // Cancelled before accounting has heard of it, a job gets its end for a start.
        Stream.of("cancelled-pending", "array-cancelled-pending")
                .forEach(name -> lab.awaitAccounted(job(name), "PENDING"));
        lab.runAs("alice", "scancel", id("cancelled-pending"));
        lab.runAs("bob", "scancel", id("array-cancelled-pending"));
        Stream.of("suspended", "requeued", "cancelled-running")
                .forEach(name -> lab.awaitAccounted(job(name), "RUNNING"));
        lab.run("scontrol", "suspend", id("suspended"));
        lab.run("scontrol", "requeue", id("requeued"));
        lab.runAs("bob", "scancel", id("cancelled-running"));
        lab.run("scontrol", "update", "nodename=g2", "state=drain", "reason=fan failure");
        lab.awaitAccounted(job("suspended"), "SUSPENDED");
        // Accounting counts in seconds, and should see a suspension of some length.
        lab.run("sleep", "2");
        lab.run("scontrol", "update", "nodename=g2", "state=resume");
        lab.run("scontrol", "resume", id("suspended"));
        lab.run("touch", lab.dir().resolve("resumed").toString());
    }

    private String id(String name) {
        return String.valueOf(job(name));
    }

    private void sbatch(String name, String user, String script, String... options) {
        var common = Stream.of("--job-name=" + name, "-t10", "--mail-type=ALL", "--mail-user=" + user + "@example.org");
        String[] arguments = Stream.of(common, Stream.of(options), Stream.of("--wrap", script))
                .flatMap(part -> part)
                .toArray(String[]::new);
        jobs.put(name, lab.sbatch(user, arguments));
    }
}
