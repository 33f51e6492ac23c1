package weir.connectors.sinks.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLEncoder;
import java.util.Optional;
import weir.connectors.runtime.http.WebClient;

/**
 * Where points are written.
 *
 * @param create the request that creates a missing database, which only the 1.x API has
 * @param authorization the value of that header
 */
public record InfluxTarget(URI write, Optional<URI> create, Optional<String> authorization) {

    public static InfluxTarget version1(URI url, String database, Optional<String> retentionPolicy) {
        String policy = retentionPolicy.map(name -> "&rp=" + encode(name)).orElse("");
        String quoted = '"' + database.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
        return new InfluxTarget(
                URI.create(url + "/write?db=" + encode(database) + policy),
                Optional.of(URI.create(url + "/query?q=" + encode("CREATE DATABASE " + quoted))),
                Optional.empty());
    }

    public static InfluxTarget version2(URI url, String organization, String bucket) {
        return new InfluxTarget(
                URI.create(url + "/api/v2/write?org=" + encode(organization) + "&bucket=" + encode(bucket)),
                Optional.empty(),
                Optional.empty());
    }

    public InfluxTarget withToken(String token) {
        return new InfluxTarget(write, create, Optional.of("Token " + token));
    }

    public InfluxTarget withPassword(String user, String password) {
        return new InfluxTarget(write, create, Optional.of(WebClient.basic(user, password)));
    }

    /** Without the secret. */
    @Override
    public String toString() {
        return write.toString();
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
