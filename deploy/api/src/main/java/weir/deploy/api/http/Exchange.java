package weir.deploy.api.http;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** One request's way from its head to the end of its answer. It holds a thread only while it is being worked on. */
record Exchange(Context request, Peer peer, Lanes lanes) {
    private static final int LONGEST_USUAL_TARGET = 2000;

    CompletableFuture<Caller> identify(AccessControl gate, Access access) {
        return gate.isSlowToAdmit(request)
                ? lanes.admit(Lane.LOGINS, peer, () -> gate.admit(request, access))
                : CompletableFuture.completedFuture(gate.admit(request, access));
    }

    CompletableFuture<Void> answer(Lane usual, Handler handler) {
        int target = request.path().length()
                + requireNonNullElse(request.queryString(), "").length();
        Lane lane = target > LONGEST_USUAL_TARGET && !usual.isPatient() ? Lane.LONG_REQUESTS : usual;
        // The administrator's handlers read a body of any size themselves.
        boolean hasBody = request.method().equals(HandlerType.POST) && !usual.isPatient();
        try {
            return (hasBody ? RequestBody.read(request, peer) : CompletableFuture.completedFuture(null))
                    .thenCompose(read -> run(lane, handler))
                    .exceptionallyCompose(failure -> needsMore(failure)
                            ? run(Lane.LARGE_ANSWERS, handler)
                            : CompletableFuture.failedFuture(failure))
                    .thenCompose(sent -> sent);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Completes when the handler has run, with what completes when its answer is sent. */
    private CompletableFuture<CompletableFuture<Void>> run(Lane lane, Handler handler) {
        return lanes.admit(lane, peer, () -> {
            request.attribute(RequestMemory.class.getName(), new RequestMemory(lane == Lane.LARGE_ANSWERS));
            handler.handle(request);
            Optional<Resumption> later = Resumption.takeFrom(request);
            return later.isPresent()
                    ? later.get().next().thenCompose(next -> run(lane, next)).thenCompose(sent -> sent)
                    : new AnswerSender(request, peer, lanes).send();
        });
    }

    private static boolean needsMore(Throwable failure) {
        return (failure instanceof CompletionException ? failure.getCause() : failure)
                instanceof RequestMemory.NeedsMore;
    }
}
