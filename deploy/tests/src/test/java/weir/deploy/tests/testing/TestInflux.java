package weir.deploy.tests.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weir.connectors.runtime.text.Json;

/** A real InfluxDB 1.x on loopback. Its one database does not exist until Weir creates it. */
public final class TestInflux implements AutoCloseable {
    private static final String DATABASE = "slurm tig";

    private final HttpClient http = HttpClient.newHttpClient();
    private final int port = FreePorts.run(2);
    private final Path dir;
    private Process process;

    public TestInflux(Path dir) {
        this.dir = dir;
    }

    public Map<String, String> settings() {
        return Map.of("influx.url", url(), "influx.database", DATABASE);
    }

    public String url() {
        return "http://127.0.0.1:" + port;
    }

    /** After {@link #close} it starts again on the same data and port. */
    public TestInflux start() {
        try {
            Path config = Files.writeString(dir.resolve("influxdb.conf"), """
                    reporting-disabled = true
                    bind-address = "127.0.0.1:%2$d"
                    [meta]
                    dir = "%3$s/meta"
                    [data]
                    dir = "%3$s/data"
                    wal-dir = "%3$s/wal"
                    query-log-enabled = false
                    [monitor]
                    store-enabled = false
                    [http]
                    bind-address = "127.0.0.1:%1$d"
                    log-enabled = false
                    """.formatted(port, port + 1, dir));
            process = Tethered.start(dir.resolve("influxdb.log"), List.of("influxd", "-config", config.toString()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        await().atMost(TestWeir.PATIENCE)
                .ignoreException(UncheckedIOException.class)
                .until(() -> post("/ping", null).statusCode() == 204);
        return this;
    }

    /** Each row with its tags and its columns. A number is a Double, and a column without a value is left out. */
    public List<Map<String, Object>> query(String influxQl) {
        JsonNode result = Json.read(post("/query?db=" + encode(DATABASE) + "&q=" + encode(influxQl), "")
                        .body())
                .at("/results/0");
        var rows = new ArrayList<Map<String, Object>>();
        for (JsonNode series : result.path("series")) {
            for (JsonNode values : series.path("values")) {
                var row = new HashMap<String, Object>();
                series.path("tags")
                        .properties()
                        .forEach(tag -> row.put(tag.getKey(), tag.getValue().asText()));
                for (int i = 0; i < values.size(); i++) {
                    JsonNode value = values.get(i);
                    if (!value.isNull()) {
                        row.put(
                                series.get("columns").get(i).asText(),
                                value.isNumber() ? value.asDouble() : value.asText());
                    }
                }
                rows.add(row);
            }
        }
        return rows;
    }

    /** Writes as another program would, and returns the status. */
    public int write(String lines) {
        return post("/write?db=" + encode(DATABASE), lines).statusCode();
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroy();
            process.onExit().join();
            process = null;
        }
    }

    private HttpResponse<String> post(String path, String body) {
        var request = HttpRequest.newBuilder(URI.create(url() + path));
        try {
            return http.send(
                    (body == null ? request : request.POST(HttpRequest.BodyPublishers.ofString(body))).build(),
                    HttpResponse.BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
