package weir.deploy.http;

import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import io.javalin.json.JavalinJackson;
import io.javalin.router.Endpoint;
import io.javalin.util.JavalinException;
import jakarta.servlet.DispatcherType;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.ee10.servlet.FilterHolder;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.command.Failure;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.Secrets;

/**
 * The HTTP server. It listens from the first moment, so that a taken port is found before anything else starts, but
 * routes are added while features start and are served only from {@link #open}.
 *
 * <p>A handler may stream through {@code outputStream()} or answer later through {@code future()}; no timeout applies
 * until it writes.
 */
public final class Http implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Http.class);
    private static final int MAX_THREADS = 128;

    private final InetSocketAddress address;
    private final String scheme;
    private final Gate gate;
    private final Limits limits;
    private final Health health = new Health();
    private final OpenApi openApi = new OpenApi();
    private final SortedMap<String, Access> routes = new TreeMap<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Javalin server;

    private Http(Config config, Gate gate) {
        this.address = config.get(HttpSettings.LISTEN);
        this.scheme = config.get(HttpSettings.TLS_KEY).isPresent() ? "https" : "http";
        this.gate = gate;
        this.limits = new Limits(config);
        this.server = Javalin.create(javalin -> configure(javalin, config));
    }

    public static Http listen(Config config, Gate gate) {
        var http = new Http(config, gate);
        try {
            http.server.start();
        } catch (JavalinException e) {
            throw new Failure(
                    "cannot listen on %s:%d: %s. Stop what uses it, or change http.listen"
                            .formatted(http.address.getHostString(), http.address.getPort(), Causes.of(e)),
                    e);
        }
        http.describe(Http.class, "openapi.yaml");
        http.route(
                HandlerType.GET, "/api/v1/openapi.json", Access.OPEN, request -> request.json(http.openApi.document()));
        http.adminGet("/api/v1/admin", request -> request.json(Map.of("admin", true)));
        return http;
    }

    /** A route for any known caller. Its handler must show only what {@link Caller#of} allows. */
    public void get(String path, Handler handler) {
        route(HandlerType.GET, path, Access.USER, handler);
    }

    public void adminGet(String path, Handler handler) {
        route(HandlerType.GET, path, Access.ADMIN, handler);
    }

    /** Uploads of any size can be read from {@code bodyInputStream()}. */
    public void adminPost(String path, Handler handler) {
        route(HandlerType.POST, path, Access.ADMIN, handler);
    }

    /** The path is Javalin's, with parameters in braces. */
    public void route(HandlerType method, String path, Access access, Handler handler) {
        routes.put(method + " " + path, access);
        server.unsafe.internalRouter.addHttpEndpoint(new Endpoint(method, path, request -> {
            Caller caller = gate.admit(request, access);
            request.attribute(Caller.class.getName(), caller);
            limits.serve(caller, request, handler);
        }));
    }

    /** Adds {@code paths} and {@code components} to the OpenAPI document, from a YAML or JSON resource beside a class. */
    public void describe(Class<?> owner, String resource) {
        openApi.add(owner, resource);
    }

    /** Every route, as {@code METHOD path}. */
    public SortedMap<String, Access> routes() {
        return Collections.unmodifiableSortedMap(routes);
    }

    /** Starts serving the routes. The service is ready whenever {@code waitingFor} names nothing. */
    public void open(Supplier<List<String>> waitingFor) {
        health.open(waitingFor);
    }

    /** The address at which this host reaches the server. */
    public URI url() {
        String host = address.getHostString();
        String reachable = host.equals("0.0.0.0") || host.equals("::") ? "127.0.0.1" : host;
        return URI.create(
                scheme + "://" + (reachable.contains(":") ? "[" + reachable + "]" : reachable) + ":" + server.port());
    }

    public Optional<String> jobLink(Caller.Link job) {
        return gate.jobLink(job);
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            server.stop();
        }
    }

    private void configure(JavalinConfig javalin, Config config) {
        javalin.startup.showJavalinBanner = false;
        javalin.startup.showOldJavalinVersionWarning = false;
        javalin.startup.startupWatcherEnabled = false;
        javalin.http.compressionStrategy = CompressionStrategy.NONE;
        javalin.http.prefer405over404 = true;
        javalin.http.maxRequestSize = Limits.MAX_BODY_BYTES;
        javalin.http.defaultContentType = "text/plain; charset=utf-8";
        javalin.jsonMapper(new JavalinJackson(Json.MAPPER, false));
        var threads = new QueuedThreadPool(MAX_THREADS, 4);
        threads.setName("weir-http");
        threads.setStopTimeout(1000);
        javalin.jetty.threadPool = threads;
        Optional<SSLContext> tls = config.get(HttpSettings.TLS_CERTIFICATE)
                .map(certificate -> Connectors.tls(
                        certificate, config.get(HttpSettings.TLS_KEY).orElseThrow()));
        javalin.jetty.addConnector((jetty, http) -> Connectors.create(jetty, http, address, tls));
        javalin.jetty.modifyServletContextHandler(context -> {
            var filter = new FilterHolder(health);
            filter.setAsyncSupported(true);
            context.addFilter(filter, "/*", EnumSet.of(DispatcherType.REQUEST));
        });
        javalin.routes.exception(ApiException.class, (e, request) -> refuse(request, e.status(), e));
        javalin.routes.exception(HttpResponseException.class, (e, request) -> refuse(request, e.getStatus(), e));
        javalin.routes.exception(Exception.class, this::fail);
    }

    private void fail(Exception failure, Context request) {
        boolean callerLeft = Causes.chain(failure).stream()
                .anyMatch(cause -> cause instanceof org.eclipse.jetty.io.EofException
                        || cause instanceof java.nio.channels.ClosedChannelException);
        if (!callerLeft && !closed.get()) {
            log.error("{} {} failed", request.method(), request.path(), failure);
        }
        refuse(request, 500, new ApiException(500, "the service failed: " + Causes.of(failure)));
    }

    private static void refuse(Context request, int status, Exception reason) {
        if (request.res().isCommitted()) {
            // Too late for a status. Ending the answer properly would pass a part of it off as the whole.
            ServletContextRequest.getServletContextRequest(request.req())
                    .getServletChannel()
                    .abort(reason);
            return;
        }
        request.res().resetBuffer();
        request.status(status).json(Map.of("error", Secrets.mask(String.valueOf(reason.getMessage()))));
    }
}
