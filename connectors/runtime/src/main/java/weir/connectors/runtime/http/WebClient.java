package weir.connectors.runtime.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodySubscribers;
import java.net.http.HttpResponse.ResponseInfo;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Requests to one HTTP server. Thread-safe.
 *
 * <ul>
 *   <li>A timeout covers everything from connecting to the last byte of the answer.
 *   <li>No redirect is followed, since that would let somebody other than the administrator name a URL.
 *   <li>A POST is never repeated.
 *   <li>Any status is a reply. No reply is an IOException whose message is fit to show, and never holds the URL, which
 *       may be a secret.
 * </ul>
 */
public final class WebClient {
    private static final int WHOLE = Integer.MAX_VALUE;
    private static final Supplier<HttpClient> SHARED =
            Suppliers.memoize(() -> builder().build());

    public record Reply(int status, HttpHeaders headers, String body) {
        public boolean isSuccess() {
            return status / 100 == 2;
        }

        /** The wait that Retry-After asks for, in seconds or as a date; zero if it asks for none that can be read. */
        public Duration retryAfter(Instant now) {
            String value = headers.firstValue("Retry-After").orElse("0").strip();
            try {
                return value.matches("\\d{1,18}")
                        ? Duration.ofSeconds(Long.parseLong(value))
                        : Comparators.max(
                                Duration.ZERO,
                                Duration.between(
                                        now, DateTimeFormatter.RFC_1123_DATE_TIME.parse(value, Instant::from)));
            } catch (DateTimeParseException e) {
                return Duration.ZERO;
            }
        }
    }

    private interface Wait<E extends Exception> {
        void until(Future<?> done) throws E, ExecutionException, TimeoutException;
    }

    private final String server;
    private final Map<String, String> headers;
    private final Supplier<HttpClient> http;
    private final int mostBytes;

    /**
     * @param server what messages call it
     * @param headers sent with every request, such as Authorization
     * @param tls null for Java's own authorities. All such clients share one pool of connections, and cost nothing.
     */
    public WebClient(String server, Map<String, String> headers, @Nullable SSLContext tls) {
        this(
                server,
                headers,
                tls == null
                        ? SHARED
                        : Suppliers.memoize(() -> builder().sslContext(tls).build()),
                WHOLE);
    }

    /** The same through an HTTP proxy, which gets a CONNECT for an https address. */
    public WebClient(String server, Map<String, String> headers, @Nullable SSLContext tls, InetSocketAddress proxy) {
        this(
                server + " through the proxy " + proxy.getHostString() + ":" + proxy.getPort(),
                headers,
                Suppliers.memoize(() -> (tls == null ? builder() : builder().sslContext(tls))
                        .proxy(ProxySelector.of(proxy))
                        .build()),
                WHOLE);
    }

    private WebClient(String server, Map<String, String> headers, Supplier<HttpClient> http, int mostBytes) {
        this.server = server;
        this.headers = Map.copyOf(headers);
        this.http = http;
        this.mostBytes = mostBytes;
    }

    /** For a caller that goes by the status. The rest of a body is not read, and one that breaks off is no failure. */
    public WebClient readingAtMost(int bytes) {
        return new WebClient(server, headers, http, bytes);
    }

    /** The value of an Authorization header. */
    public static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    /** Whether a request that got this status may succeed later. */
    public static boolean isTemporaryFailure(int status) {
        return status >= 500 || status == 408 || status == 429;
    }

    public static HttpRequest.Builder get(URI url) {
        return HttpRequest.newBuilder(url);
    }

    public static HttpRequest.Builder post(URI url, String contentType, String body) {
        return get(url).header("Content-Type", contentType).POST(HttpRequest.BodyPublishers.ofString(body));
    }

    public Reply send(HttpRequest.Builder request, Duration timeout) throws IOException, InterruptedException {
        return exchange(request, timeout, done -> done.get(timeout.toMillis(), MILLISECONDS));
    }

    /** An interrupt is kept for later, so that the caller learns what became of the request. */
    public Reply sendUninterruptibly(HttpRequest.Builder request, Duration timeout) throws IOException {
        return exchange(request, timeout, done -> Uninterruptibles.getUninterruptibly(done, timeout));
    }

    private <E extends Exception> Reply exchange(HttpRequest.Builder builder, Duration timeout, Wait<E> wait)
            throws IOException, E {
        // A request's own timeout ends with the headers, and would not notice a body that stalls.
        HttpRequest.Builder copy = builder.copy().timeout(timeout);
        headers.forEach(copy::header);
        HttpRequest request = copy.build();
        var head = new CompletableFuture<ResponseInfo>();
        var body = new ByteArrayOutputStream();
        var enough = new CompletableFuture<Boolean>();
        var exchange = http.get().sendAsync(request, info -> {
            head.complete(info);
            return BodySubscribers.ofByteArrayConsumer(chunk -> chunk.ifPresent(bytes -> {
                body.write(bytes, 0, Math.min(bytes.length, mostBytes - body.size()));
                if (body.size() == mostBytes) {
                    enough.complete(true);
                }
            }));
        });
        try {
            wait.until(CompletableFuture.anyOf(exchange, enough));
        } catch (ExecutionException | TimeoutException e) {
            if (mostBytes == WHOLE || !head.isDone()) {
                // Not as its cause: messages show the innermost one, and Java's often has no text.
                var failure = new IOException(describe(e, request.uri(), timeout));
                failure.addSuppressed(e);
                throw failure;
            }
        } finally {
            exchange.cancel(true);
        }
        return new Reply(head.join().statusCode(), head.join().headers(), body.toString(UTF_8));
    }

    private String describe(Exception failure, URI url, Duration timeout) {
        if (failure instanceof TimeoutException || failure.getCause() instanceof HttpTimeoutException) {
            return server + " did not answer within " + timeout.toMillis() + " ms";
        }
        Throwable root = Throwables.getRootCause(failure);
        String why = requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
        if (failure.getCause() instanceof ConnectException) {
            why = root instanceof UnresolvedAddressException ? "unknown host " + url.getHost() : "no connection";
        }
        return "cannot reach " + server + ": " + why.replace(url.toString(), "its URL");
    }

    private static HttpClient.Builder builder() {
        return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    }
}
