package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.HookCall;
import weir.schemas.testing.Checkout;

/**
 * {@code weir wait} on a real Slurm: how soon it returns after Weir has heard, what a minute of it costs, and what
 * 2,000 waiters cost the service and Slurm. Weir hears through the hooks and, in the last part, would ask by sacct.
 */
public final class WaitBenchmark {
    private static final int ROUNDS = 5;
    private static final int CROWD = 2000;

    private final TestWeir weir;
    private final Lab lab;

    private WaitBenchmark(TestWeir weir, Lab lab) {
        this.weir = weir;
        this.lab = lab;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        try (TestWeir weir = TestWeir.create();
                Lab lab = Lab.create().hooks(weir.spoolDir()).start()) {
            weir.set(Map.of(
                            "accounting.source",
                            "sacct",
                            "accounting.sacct",
                            lab.program("sacct"),
                            "accounting.poll",
                            false))
                    .set("wait.grace", "10m")
                    .jvm("-XX:TieredStopAtLevel=4")
                    .startProcess();
            var benchmark = new WaitBenchmark(weir, lab);
            benchmark.timeReturns();
            benchmark.waitAMinuteInACrowd();
        }
    }

    private void timeReturns() throws IOException, InterruptedException {
        var delays = Map.of(
                "start", new ArrayList<Long>(), "end", new ArrayList<Long>(), "cancellation", new ArrayList<Long>());
        for (int round = 0; round < ROUNDS; round++) {
            long job = lab.sbatch("alice", "--hold", "--wrap", "trap 'exit 0' USR1; sleep 999 & wait");
            delays.get("start").add(delay(job, "started", 0, "scontrol", "release", Long.toString(job)));
            delays.get("end").add(delay(job, "finished", 0, "scancel", "--batch", "--signal=USR1", Long.toString(job)));
            long never = lab.sbatch("alice", "--hold", "--wrap", "true");
            delays.get("cancellation").add(delay(never, "finished", 1, "scancel", Long.toString(never)));
        }
        delays.forEach((what, millis) ->
                System.out.println("from hearing of the " + what + " to the command's exit, ms: " + millis));
    }

    /** Counts from the first hook call that follows the action, when Weir heard it. */
    private long delay(long job, String until, int exitCode, String... action)
            throws IOException, InterruptedException {
        Process waiter = waiter(job, until);
        awaitWaiters(1);
        long acted = System.currentTimeMillis();
        lab.run(action);
        if (waiter.waitFor() != exitCode) {
            throw new AssertionError("weir wait " + job + " --until " + until + " exited " + waiter.exitValue());
        }
        long returned = System.currentTimeMillis();
        return returned
                - weir.read(weir.topics().events()).stream()
                        .filter(entry ->
                                entry.value().getJobId() == job && entry.value().getBody() instanceof HookCall)
                        .mapToLong(TopicRecord::timestamp)
                        .filter(stamp -> stamp >= acted - 10)
                        .min()
                        .orElseThrow();
    }

    private void waitAMinuteInACrowd() throws IOException, InterruptedException {
        long job = lab.sbatch("alice", "--wrap", "sleep 999");
        weir.cli("wait", Long.toString(job), "--until", "started").ok();
        // The lookups for the jobs above have to be over.
        Thread.sleep(10_000);
        long threadsBefore = threads();
        List<String> callsBefore = calls();
        Process waiter = waiter(job, "finished");
        var crowd = new ArrayList<Socket>();
        for (int each = 0; each < CROWD; each++) {
            var socket = new Socket("127.0.0.1", URI.create(weir.url()).getPort());
            socket.getOutputStream()
                    .write(("GET /api/v1/wait/events?jobs=" + job + " HTTP/1.0\r\n\r\n").getBytes(UTF_8));
            crowd.add(socket);
        }
        awaitWaiters(CROWD + 1);
        Thread.sleep(2000);
        Duration before = waiter.info().totalCpuDuration().orElseThrow();
        Thread.sleep(60_000);
        System.out.printf(
                Locale.ROOT,
                "a minute of waiting: %d ms of CPU%n",
                waiter.info().totalCpuDuration().orElseThrow().minus(before).toMillis());
        System.out.println(
                "the service's threads: " + threadsBefore + " before, " + threads() + " with " + CROWD + " waiters");
        System.out.println("queries to Slurm before: " + callsBefore + "\n                  after: " + calls());

        long cancelled = System.nanoTime();
        lab.run("scancel", Long.toString(job));
        int told = 0;
        for (Socket socket : crowd) {
            try (socket) {
                told += new String(socket.getInputStream().readAllBytes(), UTF_8).contains("event: done") ? 1 : 0;
            }
        }
        System.out.printf(
                Locale.ROOT,
                "%d waiters were told within %d ms of scancel; the command exited %d%n",
                told,
                (System.nanoTime() - cancelled) / 1_000_000,
                waiter.waitFor());
    }

    private Process waiter(long job, String until) throws IOException {
        return new ProcessBuilder(
                        Checkout.path("deploy/bin/weir").toString(),
                        "wait",
                        Long.toString(job),
                        "--until",
                        until,
                        "--url",
                        weir.url())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private void awaitWaiters(int count) {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.get("/metrics").body().contains("weir_waiters " + count + ".0"));
    }

    private long threads() throws IOException {
        try (Stream<Path> tasks = Files.list(Path.of("/proc/" + weir.process().pid() + "/task"))) {
            return tasks.count();
        }
    }

    /** Slurm's own counts of the requests by which jobs are read. */
    private List<String> calls() {
        return (lab.run("sacctmgr", "show", "stats") + lab.run("sdiag"))
                .lines()
                .filter(line -> line.contains("DBD_GET_JOBS") || line.contains("REQUEST_JOB_"))
                .map(line -> line.strip().replaceAll("\\s+", " ").replaceAll(" ave_time.*", ""))
                .toList();
    }
}
