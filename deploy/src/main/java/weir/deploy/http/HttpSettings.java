package weir.deploy.http;

import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import weir.deploy.cli.Installation;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.config.Values;

/** The keys of the HTTP server. */
public final class HttpSettings {
    public static final Setting<InetSocketAddress> LISTEN = Setting.of(
            "http.listen",
            "HOST:PORT",
            Installation.DEFAULT_LISTEN,
            Values::address,
            "Where the API, the page and the metrics are served.");

    public static final Setting<Optional<URI>> PUBLIC_URL =
            Setting.url("http.public-url", "The address at which users reach the page. Mail links to it.");

    public static final List<Setting<?>> ALL = List.of(LISTEN, PUBLIC_URL);

    private HttpSettings() {}

    public static void validate(Config config) {}
}
