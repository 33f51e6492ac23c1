package weir.deploy.api.http;

import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What a handler leaves in place of a result in order to wait without a thread: another handler, to run in its queue. */
public record Resumption(CompletableFuture<Handler> next) {
    public void sendTo(Context request) {
        request.attribute(Resumption.class.getName(), this);
    }

    static Optional<Resumption> takeFrom(Context request) {
        Resumption left = request.attribute(Resumption.class.getName());
        request.req().removeAttribute(Resumption.class.getName());
        return Optional.ofNullable(left);
    }
}
