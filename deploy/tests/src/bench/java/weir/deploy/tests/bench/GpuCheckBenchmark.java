package weir.deploy.tests.bench;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weir.connectors.prometheus.EndedRuns;
import weir.connectors.prometheus.GpuCurves;
import weir.connectors.prometheus.Prometheus;
import weir.connectors.prometheus.PrometheusSampler;
import weir.connectors.prometheus.PrometheusSettings;
import weir.connectors.prometheus.Summarizer;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.status.Monitoring;
import weir.deploy.tests.testing.GpuSeries;
import weir.deploy.tests.testing.GpuSeries.Site;
import weir.deploy.tests.testing.TestPrometheus;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Run;
import weir.streams.views.alerts.AlertHistory;
import weir.streams.views.alerts.AlertJournal;
import weir.streams.views.alerts.AlertSettings;
import weir.streams.views.alerts.Alerts;
import weir.streams.views.alerts.Enforcer;
import weir.streams.views.alerts.JobCanceller;
import weir.streams.views.index.IndexUpdate;
import weir.streams.views.index.RunIndex;
import weir.streams.views.report.Reporter;

/**
 * Two checks of running GPU jobs against a real Prometheus, with both stock rules and cancelling on. The jobs have one,
 * two or four GPUs and are up to six hours old, and every tenth has never used one of them. It exits 1 if a check makes
 * over 20 requests, calls Slurm, or warns any but the idle jobs.
 */
public final class GpuCheckBenchmark {
    private static final String CLUSTER = "alpha";
    private static final long NOW = 1_780_020_000;
    private static final long SCRAPE_SECONDS = 60;
    private static final long CHECK_SECONDS = 300;
    private static final long WARNED_AFTER = 3600;
    private static final int MOST_REQUESTS = 20;

    private static final class Journal implements AlertJournal {
        private final AlertHistory history = new AlertHistory();

        @Override
        public AlertHistory history() {
            return history;
        }

        @Override
        public void catchUp() {}

        @Override
        public boolean append(List<Alert> alerts) {
            alerts.forEach(history::apply);
            return true;
        }
    }

    /** The only way that a check has to Slurm. */
    private record CountedSlurm(AtomicLong calls) implements JobCanceller {
        @Override
        public Optional<Run> current(Run run) {
            calls.incrementAndGet();
            return Optional.empty();
        }

        @Override
        public void cancel(Run run) {
            calls.incrementAndGet();
        }
    }

    private GpuCheckBenchmark() {}

    public static void main(String[] args) throws Exception {
        var arguments = Arguments.of("gpu-check [JOBS [jobstats|dcgm|ceems]]", args);
        int count = arguments.number(0, 2000);
        var sites = args.length > 1
                ? List.of(arguments.choice(1, Site.JOBSTATS))
                : List.of(Site.JOBSTATS, Site.DCGM, Site.CEEMS);
        List<Run> runs =
                IntStream.range(0, count).mapToObj(GpuCheckBenchmark::run).toList();
        Path dir = Files.createTempDirectory("weir-gpu-check");
        boolean passed = true;
        try (var index = new RunIndex(dir, "benchmark")) {
            index.applyRuns(
                    runs.stream().collect(Collectors.toMap(Run::getRunKey, run -> new IndexUpdate<>(run, 0))),
                    Map.of());
            System.out.printf(
                    "%,d jobs with %,d GPUs%n",
                    count, runs.stream().mapToLong(Run::getGpus).sum());
            for (Site site : sites) {
                passed &= check(site, runs, index);
            }
        } finally {
            MoreFiles.deleteRecursively(dir, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        System.exit(passed ? 0 : 1);
    }

    private static boolean check(Site site, List<Run> runs, RunIndex index) throws Exception {
        try (var server = TestPrometheus.create()) {
            Lists.partition(runs, 500).forEach(some -> server.load(series(site, some)));
            PrometheusSettings settings = PrometheusSettings.read(Config.of(
                            PrometheusSettings.ALL,
                            "prometheus.url=" + server.start().url(),
                            "prometheus.sampling-period=" + SCRAPE_SECONDS + "s"))
                    .orElseThrow();
            var monitoring = new Monitoring(Clock.systemUTC());
            var throttle = monitoring.throttle("prometheus", settings.rate());
            var prometheus = new Prometheus(settings.endpoint(), throttle::observe);
            var gpus = new PrometheusSampler(
                    new GpuCurves(new Summarizer(prometheus, settings.summarizer()), throttle, node -> true));
            var slurm = new CountedSlurm(new AtomicLong());
            var now = new AtomicLong(NOW);
            var enforcer = new Enforcer(
                    AlertSettings.read(
                            Config.of(
                                    AlertSettings.ALL,
                                    "waste.rules.idle-from-start.enabled=true",
                                    "waste.rules.idle-from-start.cancel-after=1h",
                                    "waste.rules.idle-for-a-while.enabled=true"),
                            ZoneOffset.UTC),
                    new Enforcer.Sources(index, Reporter.standard(), gpus, Duration.ZERO, warnings -> Map.of(), slurm),
                    new Journal(),
                    false,
                    monitoring.health().part(HealthPart.Kind.SERVICE, "scancel"),
                    () -> Instant.ofEpochSecond(now.get()));

            boolean passed = true;
            for (int check = 1; check <= 2; check++) {
                long asked = prometheus.answered() + prometheus.failed();
                long began = System.nanoTime();
                List<Alert> alerts =
                        enforcer.checkRunningJobs(() -> true).result().alerts();
                double seconds = Samples.secondsSince(began);
                long requests = prometheus.answered() + prometheus.failed() - asked;
                Set<String> warned = alerts.stream()
                        .flatMap(alert -> Alerts.runKeys(alert).stream())
                        .collect(Collectors.toSet());
                Set<String> due = due(runs, check == 1 ? 0 : now.get() - CHECK_SECONDS, now.get());
                boolean reached = requests <= MOST_REQUESTS && slurm.calls().get() == 0 && warned.equals(due);
                Row.of(
                                "Check %d of %,d GPU jobs, with the series of %s",
                                check, runs.size(), site.name().toLowerCase(Locale.ROOT))
                        .weir(
                                "%d requests and %d calls to Slurm, in %.2f s",
                                requests, slurm.calls().get(), seconds)
                        .result("%d warned, of %d due", warned.size(), due.size())
                        .target("at most " + MOST_REQUESTS + " requests, no call, the right jobs", reached)
                        .settings("both stock rules and cancelling on")
                        .print();
                passed &= reached;
                now.addAndGet(CHECK_SECONDS);
            }
            return passed;
        }
    }

    /** The idle runs that pass the threshold between two times. */
    private static Set<String> due(List<Run> runs, long after, long until) {
        return runs.stream()
                .filter(run -> isIdle(run)
                        && run.getStartTime() + WARNED_AFTER > after
                        && run.getStartTime() + WARNED_AFTER <= until)
                .map(Run::getRunKey)
                .collect(Collectors.toSet());
    }

    private static String series(Site site, List<Run> runs) {
        var series = new GpuSeries(site, CLUSTER, SCRAPE_SECONDS).utilisationOnly();
        for (Run run : runs) {
            Stream.iterate(0, gpu -> gpu < run.getGpus(), gpu -> gpu + 1)
                    .forEach(gpu -> series.gpu(
                            new GpuSeries.Gpu(run.getNodeList(), gpu),
                            run.getStartTime(),
                            NOW + CHECK_SECONDS,
                            age -> gpu == 0 && isIdle(run) ? 0 : 40 + age % 59,
                            run.getJobId()));
        }
        return series.openMetrics();
    }

    private static Run run(int number) {
        long start = NOW - 600 - number * 7919L % 21_000;
        return EndedRuns.of(CLUSTER, 1_000_000 + number, start, NOW)
                .setState("RUNNING")
                .setEndTime(null)
                .setUserName("user" + number % 199)
                .setNodeList("g" + number)
                .setGpus(1L << (number % 3))
                .build();
    }

    private static boolean isIdle(Run run) {
        return run.getJobId() % 10 == 0;
    }
}
