package weir.deploy.tests.bench;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URL;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.function.ToDoubleFunction;
import java.util.zip.GZIPInputStream;
import weir.connectors.prometheus.EndedRuns;
import weir.connectors.runtime.text.Json;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Js1;

/**
 * 500 jobs end together. A whole Weir summarises them, and then jobstats' queries for the same jobs go to the same
 * Prometheus, for many jobs at once. That leaves out what starting jobstats for each job would cost.
 */
public final class StatsBenchmark {
    private static final String CLUSTER = "alpha";

    /** As many as slurmctld runs mail programs. It sets no limit for epilogs. */
    private static final int AT_ONCE = 64;

    private record Job(long id, long start, long end, boolean gpu) {}

    private record Result(long requests, double seconds, Map<Long, JsonNode> summaries) {}

    private record Round(Result weir, Result perJob, Result uncompressed, double serverCpuRatio) {}

    private StatsBenchmark() {}

    public static void main(String[] args) throws Exception {
        var arguments = Arguments.of("stats [ROUNDS [JOBS]]", args);
        int rounds = arguments.number(0, 3);
        int count = arguments.number(1, 500);
        var series = new JobSeries(CLUSTER, 30);
        var bursts = new ArrayList<List<Job>>();
        for (int round = 1; round <= 1 + rounds; round++) {
            bursts.add(burst(round * 100_000L, count, series));
        }
        try (var prometheus = TestPrometheus.create()
                        .configuration("global: {evaluation_interval: 15s}")
                        .load(series.openMetrics())
                        .start();
                var weir = TestWeir.create();
                var daemon = new Daemon(weir, Map.of("prometheus.url", prometheus.url()))) {
            var all = new ArrayList<Round>();
            for (var jobs : bursts) {
                all.add(round(weir, prometheus, jobs));
            }
            print(count, all.get(0), all.subList(1, all.size()));
        }
    }

    private static Round round(TestWeir weir, TestPrometheus prometheus, List<Job> jobs) throws Exception {
        String serverCpu = "process_cpu_seconds_total";
        double cpuAtStart = metric(prometheus.url(), serverCpu);
        Result batched = throughWeir(weir, jobs);
        double cpuAfterWeir = metric(prometheus.url(), serverCpu);
        // The ledger takes in the summaries meanwhile, and must not slow the other side down.
        Thread.sleep(3000);
        Result perJob = perJob(prometheus.url(), jobs, true);
        double cpuRatio = (cpuAfterWeir - cpuAtStart) / (metric(prometheus.url(), serverCpu) - cpuAfterWeir);
        checkState(batched.summaries().equals(perJob.summaries()), "Weir's summaries differ from jobstats'");
        return new Round(batched, perJob, perJob(prometheus.url(), jobs, false), cpuRatio);
    }

    private static void print(int jobs, Round first, List<Round> later) {
        String baseline = "jobstats' queries for " + AT_ONCE + " jobs at once";
        Samples seconds = each(later, round -> round.weir().seconds());
        Row.of("Statistics of %d jobs: the window's close to the last summary", jobs)
                .compare(
                        "%.2f s",
                        seconds, baseline, each(later, round -> round.perJob().seconds()))
                .print();
        Row.of("The same against a client that declines compression")
                .compare(
                        "%.2f s",
                        seconds,
                        baseline,
                        each(later, round -> round.uncompressed().seconds()))
                .print();
        Row.of("The same just after Weir's start")
                .compare(
                        "%.2f s",
                        Samples.of(first.weir().seconds()),
                        baseline,
                        Samples.of(first.perJob().seconds()))
                .print();
        Row.of("Requests to Prometheus for those jobs")
                .median("%.0f", each(later, round -> round.weir().requests()))
                .baseline("jobstats, %,d", first.perJob().requests())
                .result(
                        "%.2f× the server's CPU time",
                        each(later, Round::serverCpuRatio).median())
                .print();
    }

    private static Samples each(List<Round> rounds, ToDoubleFunction<Round> figure) {
        var samples = new Samples();
        rounds.stream().mapToDouble(figure).forEach(samples::add);
        return samples;
    }

    /** The sum over its labels. */
    private static double metric(String server, String name) throws IOException {
        return Resources.readLines(new URL(server + "/metrics"), UTF_8).stream()
                .filter(line -> line.matches(name + "[ {].*"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    /** From 90 s to 6 h long. Half use shared memory, 27% have a GPU, 5% had an earlier attempt, and the series of 13% outlive the end. */
    private static List<Job> burst(long firstId, int count, JobSeries series) {
        var random = new Random(1);
        // An end that is already long past would skip the window.
        long together = Instant.now().getEpochSecond() + 3600;
        var jobs = new ArrayList<Job>();
        for (int at = 0; at < count; at++) {
            long end = together + random.nextInt(10);
            long start = end - (long) (90 * Math.pow(240, random.nextDouble()));
            var job = new Job(firstId + at, start, end, at % 100 < 27);
            String node = "n" + at % 200;
            long lastSample = end + (at % 8 == 0 ? 20 + random.nextInt(40) : 0);
            if (at % 20 == 7) {
                series.node(job.id(), node, start - 1500, start - 400, 7L << 30);
            }
            series.node(job.id(), node, start, lastSample, (1L << 30) + random.nextInt(1 << 30));
            if (at % 2 == 0) {
                series.add(
                        "cgroup_memory_shmem_bytes",
                        "instance=\"" + node + ":9306\",jobid=\"" + job.id() + "\"",
                        start + 45,
                        lastSample,
                        age -> random.nextInt(1 << 28));
            }
            if (job.gpu()) {
                series.gpu(
                        job.id(),
                        node,
                        "minor_number=\"" + at % 4 + "\"",
                        start,
                        lastSample,
                        age -> random.nextInt(101));
            }
            jobs.add(job);
        }
        return jobs;
    }

    /** Timed from the first request that the closing window lets go, until Kafka has handed a reader the last summary. */
    private static Result throughWeir(TestWeir weir, List<Job> jobs) throws IOException {
        long requestsBefore = (long) metric(weir.url(), "weir_prometheus_requests_total");
        int earlier = weir.read(weir.topics().statsRequests()).size();
        var strings = new HashMap<Long, String>();
        try (var events = weir.log()
                .reader(
                        weir.topics().events(),
                        weir.log().endOffsets(weir.topics().events()))) {
            for (var job : jobs) {
                var row = EndedRuns.row(job.start(), job.end())
                        .setAllocTres("cpu=4,mem=8G,node=1" + (job.gpu() ? ",gres/gpu=1" : ""));
                weir.log().append(EndedRuns.event(CLUSTER, job.id(), row));
            }
            while (strings.size() < jobs.size()) {
                for (var entry : events.poll(1000, Duration.ofMillis(100))) {
                    if (entry.value().getBody() instanceof StatsSummary summary) {
                        strings.put(entry.value().getJobId(), summary.getSummary());
                    }
                }
            }
        }
        long finished = System.currentTimeMillis();
        long closed = weir.read(weir.topics().statsRequests()).stream()
                .skip(earlier)
                .mapToLong(entry -> entry.timestamp())
                .min()
                .orElseThrow();
        var summaries = new HashMap<Long, JsonNode>();
        strings.forEach((id, js1) -> summaries.put(
                id, Json.read(Js1.json(JobSummary.decode(js1).orElseThrow()).toString())));
        return new Result(
                (long) metric(weir.url(), "weir_prometheus_requests_total") - requestsBefore,
                (finished - closed) / 1e3,
                summaries);
    }

    /**
     * Only the requests are timed. Their answers are read afterwards.
     *
     * @param gzip accept compressed answers, as jobstats does through Python's requests; it costs the server dearly
     */
    private static Result perJob(String url, List<Job> jobs, boolean gzip)
            throws InterruptedException, ExecutionException, IOException {
        var callers = new ArrayList<Callable<List<byte[]>>>();
        int requests = 0;
        for (var job : jobs) {
            var queries = queries(job).values();
            requests += queries.size();
            callers.add(() -> ask(url + "/api/v1/query?time=" + job.end() + "&query=", queries, gzip));
        }
        var threads = Executors.newFixedThreadPool(AT_ONCE);
        long began = System.nanoTime();
        var results = threads.invokeAll(callers).iterator();
        double seconds = Samples.secondsSince(began);
        threads.shutdown();

        var summaries = new HashMap<Long, JsonNode>();
        for (var job : jobs) {
            var answers = results.next().get().iterator();
            var summary = Json.MAPPER.createObjectNode().put("total_time", job.end() - job.start());
            summary.put("gpus", job.gpu() ? 1 : 0);
            for (String key : queries(job).keySet()) {
                var body = new ByteArrayInputStream(answers.next());
                Json.MAPPER
                        .readTree(gzip ? new GZIPInputStream(body) : body)
                        .at("/data/result")
                        .forEach(series -> put(summary, key, series));
            }
            summaries.put(job.id(), Json.read(summary.toString()));
        }
        return new Result(requests, seconds, summaries);
    }

    private static List<byte[]> ask(String url, Collection<String> queries, boolean gzip) throws IOException {
        var bodies = new ArrayList<byte[]>();
        for (String query : queries) {
            var connection = new URL(url + URLEncoder.encode(query, UTF_8)).openConnection();
            connection.setRequestProperty("Accept-Encoding", gzip ? "gzip" : "identity");
            try (var body = connection.getInputStream()) {
                bodies.add(body.readAllBytes());
            }
        }
        return bodies;
    }

    private static void put(ObjectNode summary, String key, JsonNode series) {
        var value = new BigDecimal(series.at("/value/1").asText());
        if (value.scale() > 0) {
            value = new BigDecimal(value.doubleValue()).setScale(1, RoundingMode.HALF_EVEN);
        }
        var node = summary.withObjectProperty("nodes")
                .withObjectProperty(series.at("/metric/instance").asText().split(":", 2)[0]);
        if (series.get("metric").has("minor_number")) {
            node.withObjectProperty(key).put(series.at("/metric/minor_number").asText(), value);
        } else {
            node.put(key, value);
        }
    }

    private static Map<String, String> queries(Job job) {
        var queries = new LinkedHashMap<String, String>();
        queries.put("total_memory", "max_over_time(cgroup_memory_total_bytes<C>[<D>])");
        queries.put(
                "used_memory",
                "max_over_time(((cgroup_memory_rss_bytes<C>+cgroup_memory_shmem_bytes<C>)"
                        + " or 1*cgroup_memory_rss_bytes<C>)[<D>:])");
        queries.put("total_time", "max_over_time(cgroup_cpu_total_seconds<C>[<D>])");
        queries.put("cpus", "max_over_time(cgroup_cpus<C>[<D>])");
        if (job.gpu()) {
            queries.put("gpu_total_memory", "max_over_time(nvidia_gpu_memory_total_bytes<G>[<D>:])");
            queries.put("gpu_used_memory", "max_over_time(nvidia_gpu_memory_used_bytes<G>[<D>:])");
            queries.put(
                    "gpu_utilization",
                    "avg_over_time((nvidia_gpu_duty_cycle<G> or (nvidia_gpu_graphics_util_percent<G> * 100))[<D>:])");
        }
        String labels = "{cluster='" + CLUSTER + "',jobid='" + job.id() + "'";
        queries.replaceAll((key, query) -> query.replace("<C>", labels + ",step='',task=''}")
                .replace("<G>", labels + "}")
                .replace("<D>", (job.end() - job.start()) + "s"));
        return queries;
    }
}
