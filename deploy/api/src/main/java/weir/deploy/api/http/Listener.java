package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import jakarta.servlet.ServletException;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.websocket.server.config.JettyWebSocketServletContainerInitializer;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.server.AbstractConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.tls.PemTls;

/** The listening socket. It opens before anything else starts, so that a taken port is found at once. */
public final class Listener implements Closeable {
    /** They only read heads and write what is ready. Handlers run on the threads of their {@link RequestQueue}. */
    private static final int MAX_THREADS = 32;
    /** Left to itself the kernel takes megabytes of an answer that nobody reads, all of which Weir must make. */
    private static final int SEND_BUFFER_BYTES = 128 * 1024;

    private static final int MAX_HEAD_BYTES = 64 * 1024;
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(10);
    // Thousands of waiters reconnect together after a restart.
    private static final int ACCEPT_QUEUE = 4096;

    private final HttpSettings settings;
    private final FrontServlet front = new FrontServlet();
    private final RequestQueues queues;
    private final Server jetty;
    private final ServerConnector connector;

    public Listener(HttpSettings settings) {
        this(settings, OpenConnections.Limits.ofThisProcess(), RequestQueues.LONGEST_WAIT);
    }

    Listener(HttpSettings settings, OpenConnections.Limits limits, Duration longestWait) {
        queues = new RequestQueues(longestWait);
        this.settings = settings;
        var threads = new QueuedThreadPool(MAX_THREADS, 4);
        threads.setName("weir-http");
        threads.setStopTimeout(1000);
        jetty = new Server(threads);
        connector = connector(jetty, settings, new OpenConnections(limits, threads));
        jetty.addConnector(connector);
        var context = new ServletContextHandler();
        context.addServlet(front, "/*").setAsyncSupported(true);
        // Javalin's servlet refuses to start without this, though no route is a WebSocket.
        JettyWebSocketServletContainerInitializer.configure(context, null);
        jetty.setHandler(context);
        jetty.setErrorHandler(Listener::refuse);
        try {
            jetty.start();
        } catch (Exception e) {
            close();
            throw new Failure(
                    "cannot listen on %s:%d: %s. Stop what uses it, or change http.listen"
                            .formatted(
                                    settings.listen().getHostString(),
                                    settings.listen().getPort(),
                                    Causes.of(e)),
                    e);
        }
    }

    /** Starts serving the routes. The service is ready whenever {@code waitingFor} names nothing. */
    public void serve(Routes routes, Supplier<List<String>> waitingFor) {
        try {
            front.open(routes.servlet(queues, jetty::isRunning), waitingFor);
        } catch (ServletException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Names what the start now waits for, to those who ask before there are routes. */
    public void startsAfter(String service) {
        front.startsAfter(service);
    }

    /** Reads the certificate and its key again, and returns what gives them to new connections. */
    public Runnable prepareCertificate(HttpSettings next) {
        SslConnectionFactory secure = connector.getConnectionFactory(SslConnectionFactory.class);
        if (secure == null) {
            return () -> {};
        }
        SSLContext context =
                tls(next.tlsCertificate().orElseThrow(), next.tlsKey().orElseThrow());
        return () -> {
            try {
                secure.getSslContextFactory().reload(factory -> factory.setSslContext(context));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    /** The address at which this host reaches the server. */
    public URI url() {
        String host = settings.listen().getHostString();
        String reachable = host.equals("0.0.0.0") || host.equals("::") ? "127.0.0.1" : host;
        String scheme = settings.tlsKey().isPresent() ? "https" : "http";
        return URI.create(scheme + "://" + HostAndPort.fromParts(reachable, connector.getLocalPort()));
    }

    @Override
    public void close() {
        LifeCycle.stop(jetty);
        queues.close();
    }

    private static ServerConnector connector(Server jetty, HttpSettings settings, OpenConnections connections) {
        var http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(MAX_HEAD_BYTES);
        http.setUriCompliance(UriCompliance.LEGACY);
        // The cache takes about 100 kB for each connection.
        http.setHeaderCacheSize(0);
        http.addCustomizer((request, answerHeaders) -> {
            Peer.of(request).begin(request);
            return request;
        });
        SslContextFactory.Server secure = null;
        if (settings.tlsCertificate().isPresent()) {
            secure = new SslContextFactory.Server();
            secure.setSslContext(
                    tls(settings.tlsCertificate().get(), settings.tlsKey().orElseThrow()));
            // Checking the name is the client's part, and health checks come by address.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        var connector =
                new ServerConnector(
                        jetty, 1, 1, AbstractConnectionFactory.getFactories(secure, new HttpConnectionFactory(http))) {
                    @Override
                    protected Peer newEndPoint(SocketChannel channel, ManagedSelector selector, SelectionKey key) {
                        var peer = new Peer(channel, selector, key, getScheduler(), connections);
                        peer.setIdleTimeout(getIdleTimeout());
                        return peer;
                    }
                };
        connector.setAcceptedSendBufferSize(SEND_BUFFER_BYTES);
        connector.setHost(settings.listen().getHostString());
        connector.setPort(settings.listen().getPort());
        connector.setIdleTimeout(IDLE_LIMIT.toMillis());
        connector.setAcceptQueueSize(ACCEPT_QUEUE);
        return connector;
    }

    private static SSLContext tls(Path certificate, Path key) {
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

    /** For what Jetty refuses itself. Its own page repeats the request's address, and logs it if that does not fit. */
    private static boolean refuse(Request request, Response answer, Callback sent) {
        int status = answer.getStatus();
        String reason =
                status == HttpStatus.URI_TOO_LONG_414 || status == HttpStatus.REQUEST_HEADER_FIELDS_TOO_LARGE_431
                        ? "the request line and headers are longer than the limit of " + MAX_HEAD_BYTES / 1024 + " KiB"
                        : "the request cannot be served: " + HttpStatus.getMessage(status);
        answer.getHeaders().put("Content-Type", "application/json");
        answer.write(true, UTF_8.encode(Json.write(Map.of("error", reason))), sent);
        return true;
    }
}
