package weir.deploy.http;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.server.AbstractConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import weir.connectors.tls.PemTls;
import weir.deploy.config.Causes;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;

/** The listening socket. */
final class Connectors {
    private static final int MAX_HEAD_BYTES = 64 * 1024;
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(10);
    // Thousands of waiters reconnect together after a restart.
    private static final int ACCEPT_QUEUE = 4096;

    private Connectors() {}

    static ServerConnector create(
            Server jetty, HttpConfiguration http, InetSocketAddress address, Optional<SSLContext> tls) {
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(MAX_HEAD_BYTES);
        SslContextFactory.Server secure = null;
        if (tls.isPresent()) {
            secure = new SslContextFactory.Server();
            secure.setSslContext(tls.get());
            // Checking the name is the client's part, and health checks come by address.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        var connector = new ServerConnector(
                jetty, 1, 1, AbstractConnectionFactory.getFactories(secure, new HttpConnectionFactory(http)));
        connector.setHost(address.getHostString());
        connector.setPort(address.getPort());
        connector.setIdleTimeout(IDLE_LIMIT.toMillis());
        connector.setAcceptQueueSize(ACCEPT_QUEUE);
        return connector;
    }

    static SSLContext tls(Path certificate, Path key) {
        try {
            PemTls.certificates(certificate);
        } catch (IOException | GeneralSecurityException e) {
            throw unusable(HttpSettings.TLS_CERTIFICATE, certificate, e);
        }
        try {
            return PemTls.context(null, certificate, key);
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw unusable(HttpSettings.TLS_KEY, key, e);
        }
    }

    private static ConfigException unusable(Setting<?> setting, Path file, Exception e) {
        return new ConfigException(
                setting, "cannot use " + file + ": " + Causes.of(e).replace(file + " ", "it "));
    }
}
