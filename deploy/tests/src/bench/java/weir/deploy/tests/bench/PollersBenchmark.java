package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Row.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import weir.deploy.standins.StandInSite;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;

/**
 * Pollers ask every second, each about a job of its own, without the stand-ins and then with them. Slurm's own counters
 * say what it served. Arguments: pollers (200), seconds (60), how Weir hears of accounting (relay, sql or sacct),
 * and stand-ins.patience.
 *
 * <p>The pollers stand for other hosts, and here need more than two cores. So they do without TLS, and take turns to
 * begin a call when the machine has room for it. A low priority would not do: a process that waits long for a core can
 * hold a lock of the kernel's, for which Slurm's daemons and commands then wait.
 */
public final class PollersBenchmark {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final int GRACE_SECONDS = 120;
    /** Enough to keep every core busy. */
    private static final int MOST_RUNNABLE = 4 * Runtime.getRuntime().availableProcessors();

    private static final Pattern COUNT = Pattern.compile("(?m)^\\s*([A-Z]+_[A-Z_]+) *\\( *\\d+\\) count:(\\d+)");

    /** What running the jobs takes, whoever polls. */
    private static final Pattern OF_THE_JOBS = Pattern.compile(
            "MESSAGE_.*|REQUEST_(SUBMIT|COMPLETE|STEP_COMPLETE|UPDATE_JOB).*|DBD_(JOB|STEP|SEND_MULT|CLUSTER_TRES).*");

    /** The lines of Parsl, submitit, Snakemake 7, Snakemake's plugin and Cromwell. Each job's name is its own. */
    private static final List<String> LINES = List.of(
            "sacct -X --noheader --format=jobid,state%20 --job ID",
            "sacct -o JobID,State,NodeList --parsable2 -j ID",
            "sacct -P -n --format=JobIdRaw,State -j ID",
            "sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State --starttime now-2days --endtime now --name NAME",
            "squeue -j ID");

    private record Job(String user, String name, long id) {}

    /** @param ended when an answer first showed the job's end, in epoch milliseconds; 0 if none did */
    private record Seen(int calls, long ended) {}

    private record Round(long calls, long queries, long rpcs, Samples delays) {}

    private final StandInSite site;
    private final Lab lab;
    private final int pollers;
    private final int seconds;
    private final Semaphore turn = new Semaphore(1, true);

    private PollersBenchmark(StandInSite site, int pollers, int seconds) {
        this.site = site;
        this.lab = site.lab();
        this.pollers = pollers;
        this.seconds = seconds;
    }

    public static void main(String[] args) throws IOException, InterruptedException, ExecutionException {
        var arguments = Arguments.of("pollers [POLLERS [SECONDS [relay|sql|sacct [PATIENCE]]]]", args);
        int pollers = arguments.number(0, 200);
        int seconds = arguments.number(1, 60);
        var source = arguments.choice(2, StandInSite.Source.RELAY);
        Map<String, String> changed = args.length > 3 ? Map.of("stand-ins.patience", args[3]) : Map.of();
        try (var site = new StandInSite(source)) {
            site.weir().set(changed);
            site.launch();
            var benchmark = new PollersBenchmark(site, pollers, seconds);
            Round without = benchmark.round(false);
            Round with = benchmark.round(true);
            JsonNode load = site.load();
            System.out.println("Weir answered " + load.path("answered") + " and handed over " + load.path("handed_over")
                    + ": " + load.path("reasons"));
            double fewer = (double) without.queries() / with.queries();
            Row.of("Queries that Slurm serves for %d pollers in %d s", pollers, seconds)
                    .weir("%,d, for %,d calls", with.queries(), with.calls())
                    .baseline("without the stand-ins, %,d, for %,d calls", without.queries(), without.calls())
                    .result(
                            "%.0f× fewer; %.0f× for each call; %.0f× counting the RPCs that run the jobs",
                            fewer, fewer * with.calls() / without.calls(), (double) without.rpcs() / with.rpcs())
                    .target("at least 50×", fewer >= 50)
                    .settings(changed)
                    .print();
            Row.of("From a job's end until its poller sees it")
                    .compare("%.1f s", with.delays(), "without the stand-ins", without.delays())
                    .target("every poller sees it", with.delays().size() == pollers)
                    .settings(changed)
                    .print();
        }
        System.exit(0);
    }

    private Round round(boolean withStandIns) throws IOException, InterruptedException, ExecutionException {
        var jobs = new ArrayList<Job>();
        for (int each = 0; each < pollers; each++) {
            String user = each % 2 == 0 ? "alice" : "bob";
            String name = "flow-" + withStandIns + "-" + each;
            // They begin during the first half of the time, and run for a quarter of it.
            String begin = "--begin=now+" + (8 + each * seconds / 2 / pollers);
            jobs.add(new Job(user, name, lab.sbatch(user, "-J" + name, begin, "--wrap", "sleep " + seconds / 4)));
        }
        // Up to 24.05, accounting hears of a new job only after some seconds, and until then calls are handed over.
        String heard = "SELECT COUNT(*) FROM lab_job_table WHERE job_name LIKE 'flow-" + withStandIns + "-%'";
        await().atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofMillis(500))
                .until(() -> Integer.parseInt(lab.sql(heard).strip()) >= pollers);
        var commands = new ArrayList<RepeatedCommand>();
        for (Job job : jobs) {
            String line = LINES.get(commands.size() % LINES.size())
                    .replace(" ID", " " + job.id())
                    .replace("NAME", job.name());
            commands.add(new RepeatedCommand(site, job.user(), withStandIns, List.of(line.split(" "))));
        }
        // The very first calls load Weir's classes and have it read the cluster's settings.
        for (RepeatedCommand command : commands.subList(0, Math.min(pollers, 4 * LINES.size()))) {
            command.run();
        }
        Map<String, Long> before = served();
        long began = System.nanoTime();
        var tasks = new ArrayList<Callable<Seen>>();
        for (int each = 0; each < pollers; each++) {
            RepeatedCommand command = commands.get(each);
            long first = began + each * SECOND / pollers;
            tasks.add(() -> poll(command, first));
        }
        var threads = Executors.newFixedThreadPool(pollers);
        var seen = new ArrayList<Seen>();
        for (var poller : threads.invokeAll(tasks)) {
            seen.add(poller.get());
        }
        threads.shutdown();
        Map<String, Long> served = served();
        served.replaceAll((type, count) -> count - before.getOrDefault(type, 0L));
        return report(withStandIns, jobs, seen, served);
    }

    /** A poller whose call takes over a second makes the next at once. */
    private Seen poll(RepeatedCommand command, long first) throws IOException, InterruptedException {
        try (command) {
            int calls = 0;
            long ended = 0;
            for (long next = first;
                    next - first < (ended == 0 ? seconds + GRACE_SECONDS : seconds) * SECOND;
                    next = Math.max(next + SECOND, System.nanoTime())) {
                TimeUnit.NANOSECONDS.sleep(next - System.nanoTime());
                awaitRoom();
                String answer = command.run();
                calls++;
                if (ended == 0 && showsTheEnd(answer)) {
                    ended = System.currentTimeMillis();
                }
            }
            return new Seen(calls, ended);
        }
    }

    /** A turn lasts 50 ms at most, so that other work on the machine cannot stop the pollers. */
    private void awaitRoom() throws IOException, InterruptedException {
        turn.acquire();
        try {
            for (int naps = 0; naps < 25 && runnableThreads() > MOST_RUNNABLE; naps++) {
                Thread.sleep(2);
            }
        } finally {
            turn.release();
        }
    }

    /** The file reads as in "0.50 0.40 0.30 3/412 9001". */
    private static int runnableThreads() throws IOException {
        return Integer.parseInt(Files.readString(Path.of("/proc/loadavg")).split("[ /]", -1)[3]);
    }

    /** squeue then prints only its heading. */
    private static boolean showsTheEnd(String answer) {
        return answer.contains("PARTITION")
                ? answer.lines().count() == 1 || answer.contains(" CD ")
                : answer.lines()
                        .filter(line -> line.matches("\\d+[ |].*"))
                        .anyMatch(line -> line.contains("COMPLETED"));
    }

    private Round report(boolean withStandIns, List<Job> jobs, List<Seen> seen, Map<String, Long> served) {
        Map<Long, Long> ends = lab.sql("SELECT id_job, time_end FROM lab_job_table")
                .lines()
                .map(line -> line.split("\t", -1))
                .collect(Collectors.toMap(row -> Long.valueOf(row[0]), row -> Long.valueOf(row[1]), Math::max));
        var delays = new Samples();
        for (int each = 0; each < pollers; each++) {
            long end = ends.getOrDefault(jobs.get(each).id(), 0L);
            double delay = seen.get(each).ended() / 1000.0 - end;
            // One that saw an end before there was one has not seen its job end.
            if (end > 0 && delay >= 0) {
                delays.add(delay);
            }
        }
        long calls = seen.stream().mapToLong(Seen::calls).sum();
        long rpcs = served.values().stream().mapToLong(Long::longValue).sum();
        served.entrySet()
                .removeIf(type -> type.getValue() == 0
                        || OF_THE_JOBS.matcher(type.getKey()).matches());
        long queries = served.values().stream().mapToLong(Long::longValue).sum();
        System.out.println(format(
                "%s the stand-ins: %,d calls; %,d queries and %,d RPCs in all; %d of %d pollers saw their job end, after %.1f s (median) and %.1f s (longest)%n  %s",
                withStandIns ? "With" : "Without",
                calls,
                queries,
                rpcs,
                delays.size(),
                pollers,
                delays.size() == 0 ? Double.NaN : delays.median(),
                delays.size() == 0 ? Double.NaN : delays.max(),
                served));
        return new Round(calls, queries, rpcs, delays);
    }

    /** By type, the RPCs that slurmctld and slurmdbd have served. */
    private Map<String, Long> served() {
        var counts = new HashMap<String, Long>();
        COUNT.matcher(lab.run("sdiag") + lab.run("sacctmgr", "show", "stats"))
                .results()
                .forEach(type -> counts.merge(type.group(1), Long.valueOf(type.group(2)), Long::sum));
        return counts;
    }
}
