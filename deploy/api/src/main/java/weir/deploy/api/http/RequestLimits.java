package weir.deploy.api.http;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.github.bucket4j.Bucket;
import io.javalin.http.Context;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import weir.connectors.runtime.retry.Rate;

/** Keeps one caller from taking the server from the others. A refusal is immediate. The admin token is exempt. */
final class RequestLimits {

    private static final int BURST_PERIODS = 20;
    // A waiter is not counted, since its handler returns as soon as the wait has begun.
    private static final int AT_ONCE = 32;

    // The stand-ins have no rate limit, since whatever is refused here goes to Slurm, where it costs far more.
    private static final int STAND_INS_AT_ONCE = 1000;

    private record Allowance(Bucket requests, Semaphore underWay, Semaphore standIns) {}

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
                        new Semaphore(AT_ONCE),
                        new Semaphore(STAND_INS_AT_ONCE)));
    }

    /** Throws the refusal, or counts the request until its answer is sent. */
    CompletableFuture<Void> serve(
            Caller caller, Context request, RequestQueue queue, Supplier<CompletableFuture<Void>> answer) {
        if (!caller.isAdmin() && request.req().getContentLengthLong() > RequestBody.MOST_BYTES) {
            throw RequestBody.tooLarge();
        }
        if (caller.isAdmin() || !everyone) {
            return answer.get();
        }
        Allowance allowance = allowances.get(name(caller, request));
        boolean standIn = queue == RequestQueue.STAND_INS;
        if (!standIn && !allowance.requests().tryConsume(1)) {
            throw tooMany(request, "too many requests; the limit is " + rate);
        }
        Semaphore underWay = standIn ? allowance.standIns() : allowance.underWay();
        if (!underWay.tryAcquire()) {
            throw tooMany(
                    request, "too many requests at once; the limit is " + (standIn ? STAND_INS_AT_ONCE : AT_ONCE));
        }
        return CompletableFuture.completedFuture(answer)
                .thenCompose(Supplier::get)
                .whenComplete((sent, failure) -> underWay.release());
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
