package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;
import weir.schemas.testing.Checkout;
import weir.streams.views.index.SampleRuns;

/**
 * Queries against a year of history, by default a million runs of 200 users, each with a batch step. The service is a
 * process of its own with only the role api, and the runs are put straight into its topics. The kinds of request take
 * turns on one connection, so that all meet the same load.
 */
public final class QueryBenchmark {
    private static final int USERS = 200;
    private static final int DAYS = 365;
    private static final long DAY = 86_400;
    private static final int ROUNDS = 3000;
    private static final int STARTS = 21;
    private static final String JAVA_BIN = System.getProperty("java.home") + "/bin/";
    private static final Pattern HEAP_TOTAL = Pattern.compile("Total\\s+\\d+\\s+(\\d+)");

    private final TestWeir weir;
    private final int runs;
    private final long first = (Instant.now().getEpochSecond() / DAY - DAYS - 3) * DAY;
    private final Random random = new Random(1);

    private QueryBenchmark(TestWeir weir, int runs) {
        this.weir = weir;
        this.runs = runs;
    }

    /** A class to start, for the cost of an empty JVM. */
    public static final class Empty {
        private Empty() {}

        public static void main(String[] args) {}
    }

    public static void main(String[] args) throws IOException {
        int runs = args.length > 0 ? Integer.parseInt(args[0]) : 1_000_000;
        try (TestWeir weir = TestWeir.create()
                .set("roles", "api")
                .jvm("-XX:TieredStopAtLevel=4")
                .startProcess()) {
            var benchmark = new QueryBenchmark(weir, runs);
            benchmark.load(1, runs / 10);
            benchmark.load(runs / 10 + 1, runs);
            benchmark.timeRequests();
            benchmark.readEverything();
            benchmark.timeStarts();
        }
    }

    private void load(int from, int to) throws IOException {
        Run run = SampleRuns.completed(1, 1, 2)
                .setAllocTres("billing=8,cpu=8,mem=32G,node=1")
                .setReqTres("billing=8,cpu=8,mem=32G,node=1")
                .setWorkDir("/scratch/project/simulations/2026/batch")
                .setTotalCpuMicros(1_000_000_000L)
                .setCpuEfficiency(87.5)
                .build();
        var step = SampleRuns.step(run, "batch")
                .setStepName("batch")
                .setState("COMPLETED")
                .setMaxRssBytes(1L << 30)
                .build();
        var log = weir.log();
        for (long id = from; id <= to; id++) {
            long submit = first + id * DAYS * DAY / runs;
            // Seven in ten are over within the hour, and the others take up to two days.
            long end = submit + (random.nextInt(10) < 7 ? random.nextLong(3600) : random.nextLong(2 * DAY));
            long user = random.nextInt(USERS);
            run.setRunKey(new RunKey("lab", id, submit, false).toString());
            run.setJobId(id);
            run.setDisplayId(Long.toString(id));
            run.setJobName("job" + id);
            run.setUserName("user" + user);
            run.setUid(1000 + user);
            run.setSubmitTime(submit);
            run.setEligibleTime(submit);
            run.setStartTime(submit);
            run.setEndTime(end);
            step.setRunKey(run.getRunKey());
            step.setStartTime(submit);
            step.setEndTime(end);
            log.append(log.topics().jobs(), run.getRunKey(), run);
            log.append(log.topics().steps(), RunKey.step(run.getRunKey(), "batch"), step);
        }
        log.flush();
        // So many ids fall in every partition.
        String latest =
                LongStream.rangeClosed(to - 99, to).mapToObj(Long::toString).collect(Collectors.joining(","));
        await().atMost(Duration.ofMinutes(20))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> weir.cli("jobs", "-n", "-j", latest).ok().lines().count() == 2 * 100);
        printMemory(String.format(Locale.ROOT, "%,d runs", to));
    }

    private void printMemory(String when) throws IOException {
        long pid = weir.process().pid();
        var total = HEAP_TOTAL.matcher(Shell.run(JAVA_BIN + "jcmd", Long.toString(pid), "GC.class_histogram")
                .checked());
        String resident = Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                .filter(line -> line.startsWith("RssAnon"))
                .findFirst()
                .orElseThrow()
                .replaceAll("\\D", "");
        if (total.find()) {
            System.out.printf(
                    Locale.ROOT,
                    "%s: live heap %.1f MB, resident %d MB (with the broker)%n",
                    when,
                    Long.parseLong(total.group(1)) / 1e6,
                    Long.parseLong(resident) / 1000);
        }
    }

    private void timeRequests() throws IOException {
        var kinds = new LinkedHashMap<String, Supplier<String>>();
        kinds.put("/health/live", () -> "/health/live");
        kinds.put("by id", () -> "/api/v1/jobs/" + (1 + random.nextInt(runs)));
        kinds.put("one user, one day", () -> {
            long start = first + random.nextInt(DAYS) * DAY;
            return "/api/v1/jobs?users=user" + random.nextInt(USERS) + "&start=" + start + "&end=" + (start + DAY);
        });
        var nanos = new LinkedHashMap<String, long[]>();
        kinds.keySet().forEach(kind -> nanos.put(kind, new long[ROUNDS]));
        for (int round = -2 * ROUNDS; round < ROUNDS; round++) {
            for (Map.Entry<String, Supplier<String>> kind : kinds.entrySet()) {
                var url = new URL(weir.url() + kind.getValue().get());
                long before = System.nanoTime();
                try (InputStream answer = url.openStream()) {
                    answer.readAllBytes();
                }
                nanos.get(kind.getKey())[Math.max(0, round)] = System.nanoTime() - before;
            }
        }
        nanos.values().forEach(Arrays::sort);
        long[] live = nanos.get("/health/live");
        nanos.forEach((kind, times) -> System.out.printf(
                Locale.ROOT,
                "%-18s median %.2f ms (%.1fx), p99 %.2f ms (%.1fx)%n",
                kind,
                times[ROUNDS / 2] / 1e6,
                (double) times[ROUNDS / 2] / live[ROUNDS / 2],
                times[ROUNDS * 99 / 100] / 1e6,
                (double) times[ROUNDS * 99 / 100] / live[ROUNDS * 99 / 100]));
        for (String options : List.of(
                "-s SUSPENDED -S 1970-01-02 -E now", "-s RUNNING", "-j 5", "-u user7 -S now-30days -E now-29days")) {
            var result = weir.cli(("jobs -n --explain " + options).split(" ", -1));
            System.out.print("jobs " + options + ": " + result.ok().lines().count() + " lines, " + result.stderr());
        }
    }

    private void readEverything() throws IOException {
        long before = System.nanoTime();
        long lines = 0;
        try (InputStream answer = new URL(
                        weir.url() + "/api/v1/jobs?format=text&steps=false&header=false&start=1970-01-02")
                .openStream()) {
            for (byte[] piece = answer.readNBytes(1 << 16); piece.length > 0; piece = answer.readNBytes(1 << 16)) {
                lines += new String(piece, UTF_8).chars().filter(c -> c == '\n').count();
            }
        }
        printMemory(String.format(
                Locale.ROOT, "after one answer of %,d lines in %.1f s", lines, (System.nanoTime() - before) / 1e9));
    }

    private void timeStarts() throws IOException {
        String classes = Path.of(Empty.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .getPath())
                .toString();
        var commands = List.of(
                List.of(JAVA_BIN + "java", "-cp", classes, Empty.class.getName()),
                List.of(Checkout.path("deploy/bin/weir").toString(), "jobs", "-j", "5", "--url", weir.url()));
        var nanos = List.of(new ArrayList<Long>(), new ArrayList<Long>());
        for (int round = 0; round < STARTS; round++) {
            for (int which = 0; which < 2; which++) {
                long before = System.nanoTime();
                Shell.run(Map.of(), commands.get(which)).checked();
                nanos.get(which).add(System.nanoTime() - before);
            }
        }
        List<Double> medians = nanos.stream()
                .map(times -> times.stream().sorted().toList().get(STARTS / 2) / 1e6)
                .toList();
        System.out.printf(
                Locale.ROOT,
                "empty JVM %.0f ms, weir jobs -j %.0f ms (%.1fx)%n",
                medians.get(0),
                medians.get(1),
                medians.get(1) / medians.get(0));
    }
}
