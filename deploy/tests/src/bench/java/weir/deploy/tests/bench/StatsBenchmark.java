package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import com.google.common.math.Quantiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URL;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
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
 * 500 jobs end together. A whole Weir summarises them, and then jobstats' queries for the same jobs are sent back to
 * back on one connection to the same Prometheus. Arguments: rounds, and jobs in a round.
 */
public final class StatsBenchmark {
    private static final String CLUSTER = "alpha";

    private record Job(long id, long start, long end, boolean gpu) {}

    private record Result(long requests, double seconds, Map<Long, JsonNode> summaries) {}

    private StatsBenchmark() {}

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        int count = args.length > 1 ? Integer.parseInt(args[1]) : 500;
        var series = new JobSeries(CLUSTER, 30);
        var bursts = new ArrayList<List<Job>>();
        for (int round = 1; round <= rounds; round++) {
            bursts.add(burst(round * 100_000L, count, series));
        }
        try (var prometheus = TestPrometheus.create()
                        .configuration("global: {evaluation_interval: 15s}")
                        .load(series.openMetrics())
                        .start();
                var weir = TestWeir.create()
                        .set("prometheus.url", prometheus.url())
                        .set("stats.window", "3s")
                        .start()) {
            System.out.println("       Weir               per job   as jobstats asks   without gzip");
            System.out.println(
                    "round  requests  seconds  requests  seconds    ratio   seconds  ratio  server CPU  differing");
            var ratios = new ArrayList<Double>();
            var bareRatios = new ArrayList<Double>();
            for (var jobs : bursts) {
                double cpuAtStart = serverCpu(prometheus);
                Result batched = throughWeir(weir, jobs);
                double cpuAfterWeir = serverCpu(prometheus);
                // The ledger takes in the summaries meanwhile, and must not slow the other side down.
                Thread.sleep(2000);
                Result perJob = perJob(prometheus.url(), jobs, true);
                double cpuRatio = (cpuAfterWeir - cpuAtStart) / (serverCpu(prometheus) - cpuAfterWeir);
                Result bare = perJob(prometheus.url(), jobs, false);
                long differing = jobs.stream()
                        .filter(job -> !perJob.summaries()
                                .get(job.id())
                                .equals(batched.summaries().get(job.id())))
                        .count();
                ratios.add(batched.seconds() / perJob.seconds());
                bareRatios.add(batched.seconds() / bare.seconds());
                System.out.printf(
                        "%5d %9d %8.2f %9d %8.2f %8.2f %9.2f %6.2f %11.2f %10d%n",
                        ratios.size(),
                        batched.requests(),
                        batched.seconds(),
                        perJob.requests(),
                        perJob.seconds(),
                        batched.seconds() / perJob.seconds(),
                        bare.seconds(),
                        batched.seconds() / bare.seconds(),
                        cpuRatio,
                        differing);
            }
            System.out.printf(
                    "median ratio %.2f, and %.2f without gzip%n",
                    Quantiles.median().compute(ratios), Quantiles.median().compute(bareRatios));
        }
    }

    private static double serverCpu(TestPrometheus prometheus) throws IOException {
        String name = "process_cpu_seconds_total ";
        return Resources.readLines(new URL(prometheus.url() + "/metrics"), UTF_8).stream()
                .filter(line -> line.startsWith(name))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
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
    private static Result throughWeir(TestWeir weir, List<Job> jobs) {

        long requestsBefore = (long) weir.metric("weir_prometheus_requests_total");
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
                (long) weir.metric("weir_prometheus_requests_total") - requestsBefore,
                (finished - closed) / 1e3,
                summaries);
    }

    /**
     * Only the requests are timed. Their answers are read afterwards.
     *
     * @param gzip accept compressed answers, as jobstats does through Python's requests; it costs the server dearly
     */
    private static Result perJob(String url, List<Job> jobs, boolean gzip) throws IOException {
        var requests = new ArrayList<URL>();
        for (var job : jobs) {
            for (String query : queries(job).values()) {
                requests.add(
                        new URL(url + "/api/v1/query?time=" + job.end() + "&query=" + URLEncoder.encode(query, UTF_8)));
            }
        }
        var bodies = new ArrayList<byte[]>();
        long began = System.nanoTime();
        for (URL request : requests) {
            var connection = request.openConnection();
            connection.setRequestProperty("Accept-Encoding", gzip ? "gzip" : "identity");
            try (var body = connection.getInputStream()) {
                bodies.add(body.readAllBytes());
            }
        }
        double seconds = (System.nanoTime() - began) / 1e9;

        var summaries = new HashMap<Long, JsonNode>();
        var answers = bodies.iterator();
        for (var job : jobs) {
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
        return new Result(requests.size(), seconds, summaries);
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
