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
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.HookCall;
import weir.schemas.testing.Checkout;

/**
 * {@code weir wait} on a real Slurm: how soon it returns after Weir has heard, what waiting costs, and what
 * 2,000 waiters cost the service and Slurm. Weir hears through the hooks, and asks by sacct.
 */
public final class WaitBenchmark {
    private static final int CROWD = 2000;
    private static final Pattern JOB_QUERIES = Pattern.compile("(?:DBD_GET_JOBS|REQUEST_JOB_).* count:(\\d+)");

    private final TestWeir weir;
    private final Daemon daemon;
    private final Lab lab;

    private WaitBenchmark(TestWeir weir, Daemon daemon, Lab lab) {
        this.daemon = daemon;
        this.weir = weir;
        this.lab = lab;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        var arguments = Arguments.of("wait [ROUNDS [SECONDS]]", args);
        int rounds = arguments.number(0, 3);
        int seconds = arguments.number(1, 20);
        try (TestWeir weir = TestWeir.create();
                Lab lab = Lab.create().hooks(weir.spoolDir()).start();
                var daemon = new Daemon(weir, bySacct(lab))) {
            var benchmark = new WaitBenchmark(weir, daemon, lab);
            benchmark.timeReturns(rounds);
            benchmark.waitInACrowd(seconds);
        }
    }

    static Map<String, Object> bySacct(Lab lab) {
        // Weir looks for it beside sacct.
        lab.program("sacctmgr");
        return Map.of("accounting.source", "sacct", "accounting.sacct", lab.program("sacct"));
    }

    private void timeReturns(int rounds) throws IOException, InterruptedException {
        var delays = new TreeMap<>(Map.of("start", new Samples(), "end", new Samples(), "cancellation", new Samples()));
        for (int round = 0; round < rounds; round++) {
            long job = lab.sbatch("alice", "--hold", "--wrap", "trap 'exit 0' USR1; sleep 999 & wait");
            delays.get("start").add(delay(job, "started", 0, "scontrol", "release", Long.toString(job)));
            delays.get("end").add(delay(job, "finished", 0, "scancel", "--batch", "--signal=USR1", Long.toString(job)));
            long never = lab.sbatch("alice", "--hold", "--wrap", "true");
            delays.get("cancellation").add(delay(never, "finished", 1, "scancel", Long.toString(never)));
        }
        delays.forEach((what, millis) -> Row.of("From Weir hearing of a job's %s until `weir wait` exits", what)
                .median("%.0f ms", millis)
                .print());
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

    private void waitInACrowd(int seconds) throws IOException, InterruptedException {
        long job = lab.sbatch("alice", "--wrap", "sleep 999");
        weir.cli("wait", Long.toString(job), "--until", "started").ok();
        // The lookups for the jobs above have to be over.
        Thread.sleep(10_000);
        long threadsBefore = threads();
        long callsBefore = calls();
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
        Thread.sleep(1000L * seconds);
        Row.of("CPU time of `weir wait` for %d s of waiting", seconds)
                .weir(
                        "%d ms",
                        waiter.info()
                                .totalCpuDuration()
                                .orElseThrow()
                                .minus(before)
                                .toMillis())
                .print();
        Row.of("Job queries that Slurm served while %,d waiters came and waited that long, polls included", CROWD)
                .weir("%d", calls() - callsBefore)
                .print();
        Row.of("The service's threads with those waiters")
                .weir("%d", threads())
                .baseline("without, %d", threadsBefore)
                .print();

        long cancelled = System.nanoTime();
        lab.run("scancel", Long.toString(job));
        int told = 0;
        for (Socket socket : crowd) {
            try (socket) {
                told += new String(socket.getInputStream().readAllBytes(), UTF_8).contains("event: done") ? 1 : 0;
            }
        }
        Row.of("From `scancel` until those waiters have their answer")
                .weir("%.1f s", Samples.secondsSince(cancelled))
                .target("all are told", told == CROWD && waiter.waitFor() == 1)
                .print();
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
        try (Stream<Path> tasks = Files.list(Path.of("/proc/" + daemon.pid() + "/task"))) {
            return tasks.count();
        }
    }

    /** Slurm's own counts of the requests by which jobs are read. */
    private long calls() {
        return JOB_QUERIES
                .matcher(lab.run("sacctmgr", "show", "stats") + lab.run("sdiag"))
                .results()
                .mapToLong(type -> Long.parseLong(type.group(1)))
                .sum();
    }
}
