package weir.deploy.api.http;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.github.bucket4j.Bucket;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import weir.connectors.runtime.retry.Rate;

/** Keeps one caller from taking the server from the others. A refusal is immediate. The admin token is exempt. */
final class RequestLimits {
    static final int MAX_BODY_BYTES = 1 << 20;

    private static final int BURST_PERIODS = 20;
    // Waiters hold no thread, and so do not count.
    private static final int BUSY_THREADS = 32;

    private record Allowance(Bucket requests, Semaphore threads) {}

    private final Rate rate;
    private final boolean everyone;
    private final LoadingCache<String, Allowance> allowances;

    RequestLimits(HttpSettings settings) {
        rate = settings.rate();
        everyone = settings.limitsCallers();
        allowances = Caffeine.newBuilder()
                .maximumSize(20_000)
                .expireAfterAccess(Duration.ofHours(1))
                .build(caller -> new Allowance(
                        Bucket.builder()
                                .addLimit(limit -> limit.capacity(rate.count() * BURST_PERIODS)
                                        .refillGreedy(rate.count(), rate.period()))
                                .build(),
                        new Semaphore(BUSY_THREADS)));
    }

    void serve(Caller caller, Context request, Handler handler) throws Exception {
        if (!caller.isAdmin() && request.req().getContentLengthLong() > MAX_BODY_BYTES) {
            throw new ApiException(413, "the request is larger than 1 MiB");
        }
        if (caller.isAdmin() || !everyone) {
            handler.handle(request);
            return;
        }
        Allowance allowance = allowances.get(name(caller, request));
        if (!allowance.requests().tryConsume(1)) {
            throw tooMany(request, "too many requests; the limit is " + rate);
        }
        if (!allowance.threads().tryAcquire()) {
            throw tooMany(request, "too many requests at once; the limit is " + BUSY_THREADS);
        }
        try {
            handler.handle(request);
        } finally {
            allowance.threads().release();
        }
    }

    private static String name(Caller caller, Context request) {
        if (caller.user() != null) {
            return "user " + caller.user();
        }
        if (caller.link() != null) {
            return "links of " + caller.link().owner();
        }
        return (caller.seesAll() ? "reader at " : "stranger at ")
                + request.req().getRemoteAddr();
    }

    private ApiException tooMany(Context request, String message) {
        request.header("Retry-After", Long.toString(Math.max(1, rate.interval().toSeconds())));
        return new ApiException(429, message);
    }
}
