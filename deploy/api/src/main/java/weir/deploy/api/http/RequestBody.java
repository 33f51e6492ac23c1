package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.javalin.http.Context;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** The body of a request that is not the administrator's. It is read without blocking, before the handler runs. */
public final class RequestBody implements ReadListener {
    static final int MOST_BYTES = 1 << 20;

    private final ServletInputStream in;
    private final Peer peer;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final CompletableFuture<Void> read = new CompletableFuture<>();

    private RequestBody(ServletInputStream in, Peer peer) {
        this.in = in;
        this.peer = peer;
    }

    public static String of(Context request) {
        RequestBody body = request.attribute(RequestBody.class.getName());
        return requireNonNull(body).bytes.toString(UTF_8);
    }

    static CompletableFuture<Void> read(Context request, Peer peer) throws IOException {
        var body = new RequestBody(request.req().getInputStream(), peer);
        request.attribute(RequestBody.class.getName(), body);
        body.in.setReadListener(body);
        return body.read;
    }

    static ApiException tooLarge() {
        return new ApiException(413, "the request is larger than 1 MiB");
    }

    @Override
    public void onDataAvailable() throws IOException {
        byte[] buffer = new byte[4096];
        while (!read.isDone() && in.isReady() && !in.isFinished()) {
            bytes.write(buffer, 0, Math.max(0, in.read(buffer)));
            // Its array grows by doubling.
            peer.hold(2L * bytes.size());
            if (bytes.size() > MOST_BYTES) {
                read.completeExceptionally(tooLarge());
            }
        }
    }

    @Override
    public void onAllDataRead() {
        read.complete(null);
    }

    @Override
    public void onError(Throwable failure) {
        read.completeExceptionally(ApiException.badRequest("the request's body broke off"));
    }
}
