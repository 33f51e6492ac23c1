package weir.connectors.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Doubles;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.http.WebClient.Reply;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;

/** Queries to Prometheus' HTTP API, one at a time whichever thread asks. */
public final class Prometheus {

    private static final int LONGEST_QUOTE = 300;

    /** @param headers sent with every request, such as Authorization */
    public record Endpoint(
            URI url, Map<String, String> headers, @Nullable SSLContext tls) {}

    private final Endpoint endpoint;
    private final Consumer<Duration> answerTimes;
    private volatile WebClient web;
    private final ReentrantLock turn = new ReentrantLock(true);
    private final AtomicLong answered = new AtomicLong();
    private final AtomicLong failed = new AtomicLong();

    /** @param answerTimes told how long each good answer took */
    public Prometheus(Endpoint endpoint, Consumer<Duration> answerTimes) {
        this.endpoint = endpoint;
        this.answerTimes = answerTimes;
        this.web = new WebClient("Prometheus", endpoint.headers(), endpoint.tls());
    }

    /** Takes new headers and certificates. The address stays. */
    public void useLogin(Endpoint next) {
        web = new WebClient("Prometheus", next.headers(), next.tls());
    }

    public void showIn(Monitoring monitoring) {
        monitoring.counters(
                "weir_prometheus_requests_total",
                "Requests to the Prometheus that holds job statistics.",
                values -> {
                    values.add((double) answered(), "answered");
                    values.add((double) failed(), "failed");
                },
                "outcome");
    }

    /** @param time epoch seconds */
    public List<Series> query(String promQl, long time, Duration timeout)
            throws PrometheusException, InterruptedException {
        var vector = new ArrayList<Series>();
        for (JsonNode element : ask("query", promQl, "time=" + time, timeout)) {
            vector.add(new Series(labels(element), element.path("value").path(1).asText()));
        }
        return vector;
    }

    public List<RangeSeries> range(String promQl, long start, long end, long stepSeconds, Duration timeout)
            throws PrometheusException, InterruptedException {
        var curves = new ArrayList<RangeSeries>();
        // VictoriaMetrics would otherwise move the steps to suit its cache.
        String when = "start=" + start + "&end=" + end + "&step=" + stepSeconds + "&nocache=1";
        for (JsonNode element : ask("query_range", promQl, when, timeout)) {
            var values = new TreeMap<Long, Double>();
            for (JsonNode point : element.path("values")) {
                Double value = Doubles.tryParse(point.path(1).asText());
                if (value != null && Double.isFinite(value)) {
                    values.put(point.path(0).asLong(), value);
                }
            }
            curves.add(new RangeSeries(labels(element), values));
        }
        return curves;
    }

    private JsonNode ask(String route, String promQl, String when, Duration timeout)
            throws PrometheusException, InterruptedException {
        if (!turn.tryLock(timeout.toMillis(), MILLISECONDS)) {
            throw new PrometheusException(0, "Prometheus is still busy with an earlier query", null);
        }
        try {
            long began = System.nanoTime();
            JsonNode answer = read(send(route, promQl, when, timeout));
            answerTimes.accept(Duration.ofNanos(System.nanoTime() - began));
            answered.incrementAndGet();
            return answer;
        } catch (PrometheusException e) {
            failed.incrementAndGet();
            throw e;
        } finally {
            turn.unlock();
        }
    }

    public long answered() {
        return answered.get();
    }

    public long failed() {
        return failed.get();
    }

    private Reply send(String route, String promQl, String when, Duration timeout)
            throws PrometheusException, InterruptedException {
        // The server is told the timeout too, so that it drops a query that nobody waits for.
        String form =
                "query=" + URLEncoder.encode(promQl, UTF_8) + "&" + when + "&timeout=" + timeout.toMillis() + "ms";
        URI url = URI.create(endpoint.url() + "/api/v1/" + route);
        try {
            return web.send(WebClient.post(url, "application/x-www-form-urlencoded", form), timeout);
        } catch (IOException e) {
            throw new PrometheusException(0, String.valueOf(e.getMessage()), e);
        }
    }

    private static JsonNode read(Reply response) throws PrometheusException {
        JsonNode body;
        try {
            body = Json.MAPPER.readTree(response.body());
        } catch (IOException notJson) {
            throw refusal(response, response.body());
        }
        JsonNode result = body.path("data").path("result");
        if (response.status() != 200 || !body.path("status").asText().equals("success") || !result.isArray()) {
            throw refusal(response, body.path("error").asText("no query result"));
        }
        for (JsonNode warning : body.path("warnings")) {
            // Remote reads and Thanos report a store that is down as a warning beside what the others had.
            if (!warning.asText().startsWith("PromQL ")) {
                throw refusal(response, "only a part of the data: " + warning.asText());
            }
        }
        if (body.path("isPartial").asBoolean()) {
            throw refusal(response, "only a part of the data");
        }
        for (JsonNode element : result) {
            if (!element.path("value").path(1).isTextual() && !element.has("values")) {
                throw refusal(response, "a series without a value");
            }
        }
        return result;
    }

    private static Map<String, String> labels(JsonNode element) {
        var labels = new HashMap<String, String>();
        element.path("metric")
                .properties()
                .forEach(label -> labels.put(label.getKey(), label.getValue().asText()));
        return labels;
    }

    private static PrometheusException refusal(Reply response, String text) {
        // VictoriaMetrics repeats the query before it gives the reason.
        String quote =
                PlainText.excerpt(text.replaceFirst("(?s)^error when executing query=.*\": ", ""), LONGEST_QUOTE);
        return new PrometheusException(
                response.status(), "Prometheus answered " + response.status() + ": " + quote, null);
    }
}
