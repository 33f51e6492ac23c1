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
import jakarta.servlet.AsyncContext;
import jakarta.servlet.Servlet;
import java.io.OutputStream;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EofException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.Secrets;

/**
 * The routes of the HTTP server, gathered while the service is wired.
 *
 * <p>A handler runs on a thread of its {@link RequestQueue}. It leaves a result or a {@link LongAnswer}, which is sent without
 * blocking, or uses {@link #answerLater}. Only the administrator's may write to {@code outputStream()}.
 */
public final class Routes {
    private static final Logger log = LoggerFactory.getLogger(Routes.class);

    private static final int LONGEST_REASON = 1500;

    private record Route(
            HandlerType method, String path, Access access, Function<Context, RequestQueue> queue, Handler handler) {}

    private final AccessControl accessControl;
    private final RequestLimits limits;
    private final OpenApi openApi;
    private final AtomicReference<@Nullable RefusalPage> refusalPage;
    private final SortedMap<String, Access> routes;
    private final List<Route> endpoints;
    private final @Nullable Function<Context, RequestQueue> queue;
    private final @Nullable KafkaGuard kafka;

    public Routes(HttpSettings settings, AccessControl accessControl) {
        this.accessControl = accessControl;
        this.limits = new RequestLimits(settings);
        this.openApi = new OpenApi();
        this.refusalPage = new AtomicReference<>();
        this.routes = new TreeMap<>();
        this.endpoints = new ArrayList<>();
        this.queue = null;
        this.kafka = null;
        describe(Routes.class);
        route(HandlerType.GET, "/api/v1/openapi.json", Access.OPEN, request -> request.json(openApi.document()));
        adminGet("/api/v1/admin", request -> request.json(Map.of("admin", true)));
    }

    private Routes(Routes all, @Nullable Function<Context, RequestQueue> queue, @Nullable KafkaGuard kafka) {
        this.accessControl = all.accessControl;
        this.limits = all.limits;
        this.openApi = all.openApi;
        this.refusalPage = all.refusalPage;
        this.routes = all.routes;
        this.endpoints = all.endpoints;
        this.queue = queue;
        this.kafka = kafka;
    }

    /** The same routes. Those added through the result run in this queue, and not in the usual one for their access. */
    public Routes in(RequestQueue chosen) {
        return in(request -> chosen);
    }

    public Routes in(Function<Context, RequestQueue> choice) {
        return new Routes(this, choice, kafka);
    }

    /** The same routes. Those added through the result are refused during an outage of Kafka. */
    public Routes needing(KafkaGuard guard) {
        return new Routes(this, queue, guard);
    }

    /**
     * Ends the request when the future completes. It takes the place of Javalin's own {@code future()}, which goes on to use
     * a request that the server has discarded with its connection.
     */
    public static void answerLater(Context request, Supplier<CompletableFuture<Void>> answer) {
        Peer peer = Peer.of(request);
        request.future(() -> {
            AsyncContext async = request.req().getAsyncContext();
            var resumed = new CompletableFuture<Void>();
            var unused = answer.get().whenComplete((sent, failure) -> {
                if (!peer.isOpen()) {
                    // Jetty would log any other exception, with the whole of the request's address.
                    quietly(() -> abort(request, new EofException()));
                    quietly(async::complete);
                } else if (failure != null) {
                    resumed.completeExceptionally(failure);
                } else {
                    resumed.complete(null);
                }
            });
            return resumed;
        });
    }

    /** Javalin would hand the failure of an exception handler to that handler again, for ever. */
    private static void quietly(Runnable ending) {
        try {
            ending.run();
        } catch (RuntimeException e) {
            log.debug("The request had ended already", e);
        }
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
        endpoints.add(new Route(
                method,
                path,
                access,
                queue != null ? queue : request -> usualQueue(access),
                kafka == null ? handler : guarded(kafka, handler)));
    }

    /** Adds {@code paths} and {@code components} to the OpenAPI document, from the openapi.yaml beside a class. */
    public void describe(Class<?> owner) {
        openApi.add(owner);
    }

    /** From now on, a refusal at any path but those of programs is a page. */
    public void explainRefusals(RefusalPage page) {
        refusalPage.set(page);
    }

    /** Every route, as {@code METHOD path}. */
    public SortedMap<String, Access> routes() {
        return Collections.unmodifiableSortedMap(routes);
    }

    Servlet servlet(RequestQueues queues, BooleanSupplier running) {
        return Javalin.create(javalin -> configure(javalin, queues, running)).javalinServlet();
    }

    private static RequestQueue usualQueue(Access access) {
        return switch (access) {
            case OPEN -> RequestQueue.SCHEMAS;
            case USER -> RequestQueue.PAGES;
            case EVERY_JOB -> RequestQueue.MONITORING;
            case ADMIN -> RequestQueue.ADMINISTRATION;
        };
    }

    private static Handler guarded(KafkaGuard kafka, Handler handler) {
        return request -> {
            try {
                kafka.require();
            } catch (ApiException outage) {
                // A client hears no answer until it has sent everything.
                request.bodyInputStream().transferTo(OutputStream.nullOutputStream());
                throw outage;
            }
            handler.handle(request);
        };
    }

    private CompletableFuture<Void> serve(Route route, Context request, RequestQueues queues) {
        var exchange = new Exchange(request, Peer.of(request), queues);
        return exchange.identify(accessControl, route.access()).thenCompose(caller -> {
            request.attribute(Caller.class.getName(), caller);
            RequestQueue chosen = route.queue().apply(request);
            return limits.serve(caller, request, chosen, () -> exchange.answer(chosen, route.handler()));
        });
    }

    private void configure(JavalinConfig javalin, RequestQueues queues, BooleanSupplier running) {
        javalin.startup.startupWatcherEnabled = false;
        javalin.http.compressionStrategy = CompressionStrategy.NONE;
        javalin.http.prefer405over404 = true;
        javalin.http.maxRequestSize = RequestBody.MOST_BYTES;
        javalin.http.defaultContentType = "text/plain; charset=utf-8";
        javalin.jsonMapper(new JavalinJackson(Json.MAPPER, false));
        endpoints.forEach(route -> javalin.routes.addEndpoint(new Endpoint(
                route.method(), route.path(), request -> answerLater(request, () -> serve(route, request, queues)))));
        javalin.routes.exception(ApiException.class, (e, request) -> quietly(() -> refuse(request, e.status(), e)));
        javalin.routes.exception(
                HttpResponseException.class, (e, request) -> quietly(() -> refuse(request, e.getStatus(), e)));
        javalin.routes.exception(
                Exception.class, (e, request) -> quietly(() -> fail(e, request, running.getAsBoolean())));
    }

    private void fail(Exception failure, Context request, boolean running) {
        boolean callerLeft = Throwables.getCausalChain(failure).stream()
                .anyMatch(cause -> cause instanceof EofException || cause instanceof ClosedChannelException);
        if (!callerLeft && running) {
            log.error("{} {} failed", request.method(), request.path(), failure);
        }
        refuse(request, 500, new ApiException(500, "the service failed: " + Causes.of(failure)));
    }

    private void refuse(Context request, int status, Exception reason) {
        if (request.res().isCommitted()) {
            // Too late for a status. Ending the answer properly would pass a part of it off as the whole.
            abort(request, reason);
            return;
        }
        request.res().resetBuffer();
        if (status == 503) {
            request.header("Retry-After", "1");
        }
        // It may quote the whole of a long request.
        String text =
                StringUtils.abbreviateMiddle(Secrets.mask(String.valueOf(reason.getMessage())), "...", LONGEST_REASON);
        RefusalPage page = refusalPage.get();
        if (page != null && RefusalPage.suits(request.req())) {
            page.explain(request, status, text);
        } else {
            request.status(status).json(Map.of("error", text));
        }
    }

    private static void abort(Context request, Exception reason) {
        ServletContextRequest.getServletContextRequest(request.req())
                .getServletChannel()
                .abort(reason);
    }
}
