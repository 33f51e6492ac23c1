package weir.deploy.http;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import weir.deploy.config.Config;

/** The listening socket. */
final class Connectors {
    private static final int MAX_HEAD_BYTES = 64 * 1024;
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(10);
    // Thousands of waiters reconnect together after a restart.
    private static final int ACCEPT_QUEUE = 4096;

    private Connectors() {}

    static ServerConnector create(Server jetty, HttpConfiguration http, Config config) {
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(MAX_HEAD_BYTES);
        var connector = new ServerConnector(jetty, 1, 1, new HttpConnectionFactory(http));
        InetSocketAddress address = config.get(HttpSettings.LISTEN);
        connector.setHost(address.getHostString());
        connector.setPort(address.getPort());
        connector.setIdleTimeout(IDLE_LIMIT.toMillis());
        connector.setAcceptQueueSize(ACCEPT_QUEUE);
        return connector;
    }
}
