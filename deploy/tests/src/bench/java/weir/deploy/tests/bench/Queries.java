package weir.deploy.tests.bench;

import static com.google.common.base.Preconditions.checkState;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/** Job queries against a {@link Workload}. The kinds take turns on one connection, so that all meet the same load. */
final class Queries {
    private static final long DAY = 86_400;
    private static final int STARTS = 11;
    private static final Pattern HEAP_TOTAL = Pattern.compile("Total\\s+\\d+\\s+(\\d+)");

    private final TestWeir weir;
    private final Daemon daemon;
    private final int runs;
    private final long firstSubmit;
    private final Random random = new Random(1);

    Queries(TestWeir weir, Daemon daemon, int runs, long firstSubmit) {
        this.weir = weir;
        this.daemon = daemon;
        this.runs = runs;
        this.firstSubmit = firstSubmit;
    }

    /** A class to start, for the cost of an empty JVM. */
    public static final class Empty {
        private Empty() {}

        public static void main(String[] args) {}
    }

    void measure() throws IOException {
        timeRequests();
        timeCommand();
        for (String options : List.of("-s SUSPENDED -S 1970-01-02 -E now", "-j 5")) {
            var result = weir.cli(("jobs -an --explain " + options).split(" ", -1));
            Row.of("What `weir jobs %s` reads among %,d runs", options, runs)
                    .weir(
                            "%d lines; %s",
                            result.ok().lines().count(), result.stderr().strip().replaceAll("\\s+", " "))
                    .print();
        }
        readEverything();
    }

    private void timeRequests() throws IOException {
        var live = new Samples();
        var byId = new Samples();
        var byDay = new Samples();
        var unused = new Samples();
        int rounds = Math.min(1000, runs / 100);
        long bytes = 0;
        for (int round = -rounds; round < rounds; round++) {
            time("/health/live", round < 0 ? unused : live);
            // A requeued run has no id of its own.
            time("/api/v1/jobs/" + (1 + random.nextInt(runs * 9 / 10)), round < 0 ? unused : byId);
            long start = firstSubmit + DAY * random.nextLong(Math.max(1, runs / Workload.RUNS_PER_DAY - 1));
            String day = "users=user" + random.nextInt(Workload.USERS) + "&start=" + start + "&end=" + (start + DAY);
            bytes += time("/api/v1/jobs?" + day, round < 0 ? unused : byDay);
        }
        print(Row.of("One job by id among %,d runs", runs), byId, live);
        print(Row.of("One user's day, %,d kB of JSON on average", bytes / 2000 / rounds), byDay, live);
    }

    private static void print(Row row, Samples millis, Samples live) {
        row.compare("%.2f ms", millis, "`/health/live`", live)
                .weir("%.2f ms; 99th percentile %.1f ms", millis.median(), millis.percentile(99))
                .print();
    }

    /** Returns the answer's size. */
    private int time(String path, Samples millis) throws IOException {
        var url = new URL(weir.url() + path);
        long began = System.nanoTime();
        try (InputStream answer = url.openStream()) {
            int size = answer.readAllBytes().length;
            millis.addMillisSince(began);
            return size;
        }
    }

    private void timeCommand() {
        String classes = Path.of(Empty.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .getPath())
                .toString();
        var empty = new Samples();
        var command = new Samples();
        for (int round = 0; round < STARTS; round++) {
            run(empty, Jvm.program("java"), "-cp", classes, Empty.class.getName());
            run(command, Checkout.path("deploy/bin/weir").toString(), "jobs", "-j", "5", "--url", weir.url());
        }
        Row.of("The command `weir jobs -j`, from a checkout")
                .compare("%.0f ms", command, "an empty JVM", empty)
                .print();
    }

    private static void run(Samples millis, String... command) {
        long began = System.nanoTime();
        Shell.run(Map.of(), List.of(command)).checked();
        millis.addMillisSince(began);
    }

    private void readEverything() throws IOException {
        long heap = liveHeapMegabytes();
        long began = System.nanoTime();
        var url = new URL(weir.url() + "/api/v1/jobs?format=text&steps=false&header=false&start=1970-01-02");
        try (var answer = new BufferedReader(new InputStreamReader(url.openStream(), StandardCharsets.UTF_8))) {
            long lines = answer.lines().count();
            double seconds = Samples.secondsSince(began);
            Row.of("One answer of %,d lines", lines)
                    .weir("%.1f s; live heap %d MB before and %d MB after", seconds, heap, liveHeapMegabytes())
                    .print();
        }
    }

    private long liveHeapMegabytes() {
        var total = HEAP_TOTAL.matcher(Shell.run(Jvm.program("jcmd"), Long.toString(daemon.pid()), "GC.class_histogram")
                .checked());
        checkState(total.find(), "jcmd gave no total");
        return Long.parseLong(total.group(1)) / 1_000_000;
    }
}
