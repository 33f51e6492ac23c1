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
record Exchange(Context request, Peer peer, RequestQueues queues) {
    private static final int LONGEST_USUAL_TARGET = 2000;

    CompletableFuture<Caller> identify(AccessControl accessControl, Access access) {
        return accessControl.isSlowToAdmit(request)
                ? queues.admit(RequestQueue.LOGINS, peer, () -> accessControl.admit(request, access))
                : CompletableFuture.completedFuture(accessControl.admit(request, access));
    }

    CompletableFuture<Void> answer(RequestQueue usual, Handler handler) {
        int target = request.path().length()
                + requireNonNullElse(request.queryString(), "").length();
        RequestQueue queue =
                target > LONGEST_USUAL_TARGET && !usual.isForAdministration() ? RequestQueue.LONG_REQUESTS : usual;
        // The administrator's handlers read a body of any size themselves.
        boolean hasBody = request.method().equals(HandlerType.POST) && !usual.isForAdministration();
        try {
            return (hasBody ? RequestBody.read(request, peer) : CompletableFuture.completedFuture(null))
                    .thenCompose(read -> run(queue, handler))
                    .exceptionallyCompose(failure -> needsMore(failure)
                            ? run(RequestQueue.LARGE_ANSWERS, handler)
                            : CompletableFuture.failedFuture(failure))
                    .thenCompose(sent -> sent);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Completes when the handler has run, with what completes when its answer is sent. */
    private CompletableFuture<CompletableFuture<Void>> run(RequestQueue queue, Handler handler) {
        return queues.admit(queue, peer, () -> {
            request.attribute(RequestMemory.class.getName(), new RequestMemory(queue == RequestQueue.LARGE_ANSWERS));
            handler.handle(request);
            Optional<Resumption> later = Resumption.takeFrom(request);
            return later.isPresent()
                    ? later.get().next().thenCompose(next -> run(queue, next)).thenCompose(sent -> sent)
                    : new AnswerSender(request, peer, queues).send();
        });
    }

    private static boolean needsMore(Throwable failure) {
        return (failure instanceof CompletionException ? failure.getCause() : failure)
                instanceof RequestMemory.NeedsMore;
    }
}
