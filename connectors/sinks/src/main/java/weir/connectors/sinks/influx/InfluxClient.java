package weir.connectors.sinks.influx;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.text.PlainText;

/** Writes points through InfluxDB's 1.x or 2.x API. Thread-safe. */
public final class InfluxClient {
    /** Lines that the server will never take, or took only in part. */
    public record Refusal(String reason, List<String> lines) {}

    private record Answer(int status, String body) {
        IOException asFailure() {
            return new IOException("InfluxDB answered " + status + ": " + body);
        }
    }

    /** The size that InfluxDB's makers recommend. */
    private static final int BATCH_LINES = 5000;

    private static final int LONGEST_ANSWER = 500;

    /** After so many, it is the request that is wrong and not a few lines. */
    private static final int MOST_REFUSALS = 50;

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
            send(batch.stream().map(Point::toString).toList(), refusals);
        }
        return refusals;
    }

    /** Writes nothing. A database that is missing passes, since the first real write creates it. */
    public void checkAccess() throws IOException, InterruptedException {
        Answer answer = post(target.write(), "");
        // InfluxDB 2 answers 400 to an empty write, but only to a caller who may write.
        if (answer.status / 100 != 2 && answer.status != 400 && !lacksDatabase(answer)) {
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
        boolean aboutTheData = answer.status == 400 || answer.status == 413 || answer.status == 422;
        if (aboutTheData && answer.body.contains("partial write")) {
            refusals.add(new Refusal(answer.body, lines));
        } else if (!aboutTheData || refusals.size() >= MOST_REFUSALS) {
            throw answer.asFailure();
        } else if (lines.size() == 1) {
            refusals.add(new Refusal(answer.body, lines));
        } else {
            // The whole batch was turned down, so halve it until the bad line stands alone.
            send(lines.subList(0, lines.size() / 2), refusals);
            send(lines.subList(lines.size() / 2, lines.size()), refusals);
        }
    }

    private Answer post(URI uri, String body) throws IOException, InterruptedException {
        var reply = web.send(WebClient.post(uri, "text/plain; charset=utf-8", body), timeout);
        return new Answer(reply.status(), PlainText.excerpt(reply.body(), LONGEST_ANSWER));
    }
}
