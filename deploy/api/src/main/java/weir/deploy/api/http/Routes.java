package weir.deploy.api.http;

import com.google.common.base.Throwables;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import io.javalin.json.JavalinJackson;
import io.javalin.router.Endpoint;
import jakarta.servlet.Servlet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.Secrets;

/**
 * The routes of the HTTP server, gathered while the service is wired.
 *
 * <p>A handler may stream through {@code outputStream()} or answer later through {@code future()}; no timeout applies
 * until it writes.
 */
public final class Routes {
    private static final Logger log = LoggerFactory.getLogger(Routes.class);

    private final AccessControl gate;
    private final RequestLimits limits;
    private final OpenApi openApi = new OpenApi();
    private final SortedMap<String, Access> routes = new TreeMap<>();
    private final List<Endpoint> endpoints = new ArrayList<>();

    public Routes(HttpSettings settings, AccessControl gate) {
        this.gate = gate;
        this.limits = new RequestLimits(settings);
        describe(Routes.class);
        route(HandlerType.GET, "/api/v1/openapi.json", Access.OPEN, request -> request.json(openApi.document()));
        adminGet("/api/v1/admin", request -> request.json(Map.of("admin", true)));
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
        endpoints.add(new Endpoint(method, path, request -> {
            Caller caller = gate.admit(request, access);
            request.attribute(Caller.class.getName(), caller);
            limits.serve(caller, request, handler);
        }));
    }

    /** Adds {@code paths} and {@code components} to the OpenAPI document, from the openapi.yaml beside a class. */
    public void describe(Class<?> owner) {
        openApi.add(owner);
    }

    /** Every route, as {@code METHOD path}. */
    public SortedMap<String, Access> routes() {
        return Collections.unmodifiableSortedMap(routes);
    }

    Servlet servlet(BooleanSupplier running) {
        return Javalin.create(javalin -> configure(javalin, running)).javalinServlet();
    }

    private void configure(JavalinConfig javalin, BooleanSupplier running) {
        javalin.startup.startupWatcherEnabled = false;
        javalin.http.compressionStrategy = CompressionStrategy.NONE;
        javalin.http.prefer405over404 = true;
        javalin.http.maxRequestSize = RequestLimits.MAX_BODY_BYTES;
        javalin.http.defaultContentType = "text/plain; charset=utf-8";
        javalin.jsonMapper(new JavalinJackson(Json.MAPPER, false));
        endpoints.forEach(javalin.routes::addEndpoint);
        javalin.routes.exception(ApiException.class, (e, request) -> refuse(request, e.status(), e));
        javalin.routes.exception(HttpResponseException.class, (e, request) -> refuse(request, e.getStatus(), e));
        javalin.routes.exception(Exception.class, (e, request) -> fail(e, request, running.getAsBoolean()));
    }

    private static void fail(Exception failure, Context request, boolean running) {
        boolean callerLeft = Throwables.getCausalChain(failure).stream()
                .anyMatch(cause -> cause instanceof org.eclipse.jetty.io.EofException
                        || cause instanceof java.nio.channels.ClosedChannelException);
        if (!callerLeft && running) {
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
