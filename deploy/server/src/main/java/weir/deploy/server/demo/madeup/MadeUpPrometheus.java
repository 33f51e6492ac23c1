package weir.deploy.server.demo.madeup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongToDoubleFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weir.connectors.runtime.text.Json;
import weir.schemas.slurm.Size;

/**
 * Stands where a Prometheus with jobstats' exporters would. It evaluates no PromQL: it tells the few terms that Weir
 * sends apart by their first function and metric, and works each answer out from the job.
 */
final class MadeUpPrometheus implements AutoCloseable {
    private static final Pattern TERM = Pattern.compile("label_replace\\((.*?),\"weir_term\",\"(\\d+)\"");
    private static final Pattern METRIC = Pattern.compile("((?:cgroup|nvidia)_\\w+)");
    private static final Pattern JOB_IDS = Pattern.compile("jobid=~?\"([\\d|]+)\"");
    private static final Pattern PINNED = Pattern.compile(" @ (\\d+)");
    private static final Pattern OFFSET = Pattern.compile(" offset (\\d+)s");
    private static final String UTILISATION = "nvidia_gpu_duty_cycle";
    private static final long GPU_MEMORY = 80 * Size.GIB;

    /** What one series is about. The GPU is -1 for a whole node. */
    private record Place(MadeUpJob job, String node, int gpu) {
        Map<String, String> labels() {
            var labels = new HashMap<>(Map.of("instance", node + ":9306", "jobid", Long.toString(job.id())));
            if (gpu >= 0) {
                labels.put("minor_number", Integer.toString(gpu));
            }
            return labels;
        }
    }

    private final MadeUpScheduler scheduler;
    private final HttpServer server;

    MadeUpPrometheus(MadeUpScheduler scheduler) throws IOException {
        this.scheduler = scheduler;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/api/v1/query", this::answer);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            Map<String, String> form = Splitter.on('&')
                    .withKeyValueSeparator('=')
                    .split(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            String query = URLDecoder.decode(form.getOrDefault("query", ""), UTF_8);
            List<MatchResult> terms = TERM.matcher(query).results().toList();
            var result = new ArrayList<Map<String, Object>>();
            if (terms.isEmpty()) {
                addSeries(query, Map.of(), form, result);
            }
            terms.forEach(term -> addSeries(term.group(1), Map.of("weir_term", term.group(2)), form, result));
            byte[] body = Json.MAPPER.writeValueAsBytes(Map.of("status", "success", "data", Map.of("result", result)));
            // On a kept connection, the body would wait 40 ms for the header's acknowledgement.
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private void addSeries(
            String term, Map<String, String> mark, Map<String, String> form, List<Map<String, Object>> result) {
        String metric = find(METRIC, term).orElse("");
        List<Place> places = places(term, metric);
        if (term.matches("(avg|min|max)\\(.*") && !places.isEmpty()) {
            LongToDoubleFunction chart = time -> {
                DoubleSummaryStatistics all = places.stream()
                        .mapToDouble(place -> percent(metric, place, time))
                        .summaryStatistics();
                return term.startsWith("avg") ? all.getAverage() : term.startsWith("min") ? all.getMin() : all.getMax();
            };
            result.add(Map.of("metric", mark, "values", points(places.get(0).job(), form, chart)));
            return;
        }
        for (Place place : places) {
            Map<String, String> labels = place.labels();
            labels.putAll(mark);
            if (form.containsKey("step")) {
                result.add(Map.of(
                        "metric", labels, "values", points(place.job(), form, time -> percent(metric, place, time))));
                continue;
            }
            long time = find(PINNED, term).map(Long::parseLong).orElse(number(form, "time"))
                    - find(OFFSET, term).map(Long::parseLong).orElse(0L);
            if (place.job().secondsAt(time) > 0) {
                long value = term.startsWith("(timestamp(") ? time : Math.round(overTheRun(metric, place, time));
                result.add(Map.of("metric", labels, "value", List.of(time, Long.toString(value))));
            }
        }
    }

    /** A term without job ids is about all that are running. */
    private List<Place> places(String term, String metric) {
        if (!term.contains(MadeUpScheduler.CLUSTER) || metric.equals("nvidia_gpu_graphics_util_percent")) {
            return List.of();
        }
        List<MadeUpJob> jobs = find(JOB_IDS, term)
                .map(ids -> Splitter.on('|')
                        .splitToStream(ids)
                        .flatMap(id -> scheduler.job(Long.parseLong(id)).stream())
                        .toList())
                .orElseGet(() -> scheduler.jobs(MadeUpJob::isRunning));
        var places = new ArrayList<Place>();
        for (MadeUpJob job : jobs) {
            for (String node : job.nodes()) {
                (metric.startsWith("nvidia")
                                ? IntStream.range(0, job.kind().request().gpus())
                                : IntStream.of(-1))
                        .forEach(gpu -> places.add(new Place(job, node, gpu)));
            }
        }
        return places;
    }

    /** The peak, or for utilisation the mean. */
    private static double overTheRun(String metric, Place place, long time) {
        MadeUpJob job = place.job();
        JobKind.Request request = job.kind().request();
        return switch (metric) {
            case "cgroup_cpus" -> request.cpus();
            case "cgroup_cpu_total_seconds" -> request.cpus() * job.secondsAt(time) * job.cpuPercent() / 100;
            case "cgroup_memory_total_bytes" -> (double) (request.memoryGib() * Size.GIB);
            case "cgroup_memory_rss_bytes" -> request.memoryGib() * Size.GIB * percent(metric, place, time) / 100;
            case "nvidia_gpu_memory_total_bytes" -> (double) GPU_MEMORY;
            case "nvidia_gpu_memory_used_bytes" -> GPU_MEMORY * percent(metric, place, time) / 100;
            default -> job.gpuPercent(place.gpu());
        };
    }

    private static double percent(String metric, Place place, long time) {
        MadeUpJob job = place.job();
        double progress = (double) job.secondsAt(time) / Math.max(1, job.fate().seconds());
        double ripple = 1 + 0.03 * Math.sin(60 * progress + place.gpu());
        return switch (metric) {
            case "cgroup_cpu_total_seconds" -> job.cpuPercent() * ripple;
            case "cgroup_memory_rss_bytes" -> job.memoryPercent() * (0.4 + 0.6 * Math.sqrt(progress));
            case UTILISATION -> job.gpuPercent(place.gpu()) * ripple;
            default -> 0.7 * job.gpuPercent(place.gpu());
        };
    }

    private static List<List<Object>> points(MadeUpJob job, Map<String, String> form, LongToDoubleFunction value) {
        long end = number(form, "end");
        long step = Math.max(1, number(form, "step"));
        return LongStream.iterate(number(form, "start"), time -> time <= end, time -> time + step)
                .filter(time -> job.secondsAt(time) > job.secondsAt(time - step))
                .mapToObj(time -> List.<Object>of(time, Double.toString(value.applyAsDouble(time))))
                .toList();
    }

    private static Optional<String> find(Pattern pattern, String term) {
        return pattern.matcher(term).results().findFirst().map(found -> found.group(1));
    }

    private static long number(Map<String, String> form, String name) {
        return Long.parseLong(requireNonNullElse(form.get(name), "0"));
    }
}
