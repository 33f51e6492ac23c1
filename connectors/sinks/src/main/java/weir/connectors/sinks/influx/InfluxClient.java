package weir.connectors.sinks.influx;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.text.PlainText;

/** Writes points through InfluxDB's 1.x or 2.x API. Thread-safe. */
public final class InfluxClient {
    /** Lines that the server will never take, or took only in part. */
    public record Refusal(String reason, List<String> lines) {}

    private record Answer(int status, String body) {
        boolean blames(Pattern words) {
            return (status == 400 || status == 422) && words.matcher(body).find();
        }

        IOException asFailure() {
            return new IOException("InfluxDB answered " + status + ": " + body);
        }
    }

    /** The size that InfluxDB's makers recommend. */
    private static final int BATCH_LINES = 5000;

    private static final int LONGEST_ANSWER = 500;

    /** Keeps a refusal within what a record of rejected holds. */
    private static final int LINES_PER_REFUSAL = 1000;

    private static final int TOO_LARGE = 413;

    /** How InfluxDB 1, 2 and 3 blame a line. They give the same statuses for a wrong request, as does any TLS server. */
    private static final Pattern BLAMES_LINES = Pattern.compile(
            "partial write|unable to parse|parsing failed|line protocol|field type conflict|line_number|would exceed limit");

    private static final Pattern BLAMES_EMPTINESS = Pattern.compile("requires points|write was empty");

    private final InfluxTarget target;
    private final Duration timeout;
    private final WebClient web;

    public InfluxClient(InfluxTarget target, Duration timeout) {
        this.target = target;
        this.timeout = timeout;
        var headers = target.authorization()
                .map(value -> Map.of("Authorization", value))
                .orElse(Map.of());
        web = new WebClient("InfluxDB at " + target.write().getAuthority(), headers, null);
    }

    /**
     * Returns once the server has stored or refused every point.
     *
     * @throws IOException if trying again may help. That is harmless, since a point replaces its twin.
     */
    public List<Refusal> write(List<Point> points) throws IOException, InterruptedException {
        var refusals = new ArrayList<Refusal>();
        for (List<Point> batch : Lists.partition(points, BATCH_LINES)) {
            var refused = new ArrayList<Refusal>();
            send(batch.stream().map(Point::toString).toList(), refused);
            List<String> lines =
                    refused.stream().flatMap(each -> each.lines().stream()).toList();
            for (List<String> some : Lists.partition(lines, LINES_PER_REFUSAL)) {
                refusals.add(new Refusal(refused.get(0).reason(), some));
            }
        }
        return refusals;
    }

    /** Writes nothing. A database that is missing passes, since the first real write creates it. */
    public void checkAccess() throws IOException, InterruptedException {
        Answer answer = post(target.write(), "");
        // InfluxDB 2 and 3 answer 400 to an empty write, but only to a caller who may write.
        if (answer.status / 100 != 2 && !answer.blames(BLAMES_EMPTINESS) && !lacksDatabase(answer)) {
            throw answer.asFailure();
        }
    }

    private boolean lacksDatabase(Answer answer) {
        return answer.status == 404
                && answer.body.contains("database not found")
                && target.create().isPresent();
    }

    private void send(List<String> lines, List<Refusal> refusals) throws IOException, InterruptedException {
        String body = String.join("\n", lines) + "\n";
        Answer answer = post(target.write(), body);
        if (lacksDatabase(answer)) {
            post(target.create().orElseThrow(), "");
            answer = post(target.write(), body);
        }
        if (answer.status / 100 == 2) {
            return;
        }
        if (answer.status != TOO_LARGE && !answer.blames(BLAMES_LINES)) {
            throw answer.asFailure();
        }
        if (lines.size() == 1 || answer.body.contains("partial write")) {
            refusals.add(new Refusal(answer.body, lines));
            return;
        }
        for (List<String> part : divide(lines)) {
            send(part, refusals);
        }
    }

    /** By measurement first, since a conflict of types spoils all lines of one and no others. */
    private static Collection<List<String>> divide(List<String> lines) {
        var byMeasurement = lines.stream().collect(groupingBy(line -> line.split("[, ]", 2)[0]));
        return byMeasurement.size() > 1 ? byMeasurement.values() : Lists.partition(lines, (lines.size() + 1) / 2);
    }

    private Answer post(URI uri, String body) throws IOException, InterruptedException {
        var reply = web.send(WebClient.post(uri, "text/plain; charset=utf-8", body), timeout);
        return new Answer(reply.status(), PlainText.excerpt(reply.body(), LONGEST_ANSWER));
    }
}
