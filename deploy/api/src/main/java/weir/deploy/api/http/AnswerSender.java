package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.javalin.http.Context;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends an answer without blocking, so that a client who does not read holds no thread. */
final class AnswerSender implements WriteListener {
    private static final Logger log = LoggerFactory.getLogger(AnswerSender.class);

    /** The server takes this much into its own buffer, and sends it when the request is over. */
    private static final int SHORT_BYTES = 8192;
    /** Java keeps a native buffer for each thread, as large as its largest write. */
    private static final int WRITE_BYTES = 32_768;

    private static final byte[] NOTHING = new byte[0];

    private final Context request;
    private final Peer peer;
    private final RequestQueues queues;
    private final CompletableFuture<Void> over = new CompletableFuture<>();
    private @Nullable LongAnswer rest;
    private byte[] piece = NOTHING;
    private int sent;
    private @Nullable ServletOutputStream out;

    AnswerSender(Context request, Peer peer, RequestQueues queues) {
        this.request = request;
        this.peer = peer;
        this.queues = queues;
    }

    /** Sends what the handler has left. The result completes when that is done, or the client has gone. */
    CompletableFuture<Void> send() throws IOException {
        LongAnswer answer = request.attribute(LongAnswer.class.getName());
        request.req().removeAttribute(LongAnswer.class.getName());
        if (answer != null) {
            take(answer.next().getBytes(UTF_8), answer);
        } else if (request.resultInputStream() instanceof ByteArrayInputStream whole
                && whole.available() > SHORT_BYTES) {
            byte[] bytes = whole.readAllBytes();
            request.result(NOTHING);
            take(bytes, null);
        } else {
            over.complete(null);
        }
        return over;
    }

    @Override
    public synchronized void onWritePossible() {
        ServletOutputStream stream = requireNonNull(out);
        try {
            while (!over.isDone() && stream.isReady()) {
                if (sent == piece.length) {
                    proceed();
                    return;
                }
                int count = Math.min(WRITE_BYTES, piece.length - sent);
                stream.write(piece, sent, count);
                sent += count;
                account();
            }
        } catch (IOException clientLeft) {
            onError(clientLeft);
        }
    }

    @Override
    public void onError(Throwable clientLeft) {
        peer.close(clientLeft);
        finish(null);
    }

    private synchronized void take(byte[] bytes, @Nullable LongAnswer source) throws IOException {
        if (over.isDone()) {
            return;
        }
        piece = bytes;
        sent = 0;
        rest = source == null || source.isOver() ? null : source;
        account();
        peer.whenClosed(() -> finish(null));
        if (out != null) {
            onWritePossible();
            return;
        }
        if (rest == null) {
            request.res().setContentLength(bytes.length);
        }
        out = request.res().getOutputStream();
        out.setWriteListener(this);
    }

    private void proceed() {
        LongAnswer source = rest;
        if (source == null) {
            finish(null);
            return;
        }
        piece = NOTHING;
        sent = 0;
        // To the back of the queue after each piece, so that long answers take turns.
        var unused = queues.resume(RequestQueue.LISTINGS, peer, () -> {
                    take(source.next().getBytes(UTF_8), source);
                    return true;
                })
                .whenComplete((taken, failure) -> {
                    if (failure != null) {
                        finish(failure);
                    }
                });
    }

    private void account() {
        peer.hold(WRITE_BYTES + piece.length + (rest == null ? 0 : rest.heldBytes()));
    }

    private synchronized void finish(@Nullable Throwable failure) {
        rest = null;
        piece = NOTHING;
        if (failure != null && !over.isDone() && peer.isOpen()) {
            log.warn("Breaking off a long answer", failure);
            // Too late for a status. Ending the answer properly would pass a part of it off as the whole.
            peer.close(failure);
        }
        over.complete(null);
    }
}
