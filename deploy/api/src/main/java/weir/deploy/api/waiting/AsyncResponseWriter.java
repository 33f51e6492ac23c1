package weir.deploy.api.waiting;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Writes an answer without ever blocking, so that a client that has stopped reading holds up nobody. Text that is not
 * sent yet is replaced by newer text on the same subject, which bounds what such a client costs.
 */
final class AsyncResponseWriter implements WriteListener {
    private static final int CHUNK_CHARACTERS = 16_384;

    private final ServletOutputStream out;
    private final CompletableFuture<Void> over = new CompletableFuture<>();
    private final Map<String, String> unsent = new LinkedHashMap<>();
    private boolean possible;
    private boolean unflushed;
    private boolean ending;

    private AsyncResponseWriter(ServletOutputStream out) {
        this.out = out;
    }

    /** The request must already be asynchronous. */
    static AsyncResponseWriter to(ServletOutputStream out) {
        var writer = new AsyncResponseWriter(out);
        out.setWriteListener(writer);
        return writer;
    }

    /** Completes when all is written, or the client has gone. */
    CompletableFuture<Void> over() {
        return over;
    }

    synchronized void send(String subject, String text) {
        unsent.put(subject, text);
        pump();
    }

    synchronized void end(String text) {
        ending = true;
        send("end", text);
    }

    @Override
    public synchronized void onWritePossible() {
        possible = true;
        pump();
    }

    @Override
    public void onError(Throwable failure) {
        over.complete(null);
    }

    private void pump() {
        try {
            while (possible && !over.isDone() && out.isReady()) {
                if (!unsent.isEmpty()) {
                    out.write(nextChunk());
                    unflushed = true;
                } else if (ending) {
                    over.complete(null);
                } else if (unflushed) {
                    unflushed = false;
                    out.flush();
                } else {
                    return;
                }
            }
        } catch (IOException clientLeft) {
            onError(clientLeft);
        }
    }

    private byte[] nextChunk() {
        var chunk = new StringBuilder();
        for (var texts = unsent.values().iterator();
                texts.hasNext() && chunk.length() < CHUNK_CHARACTERS;
                texts.remove()) {
            chunk.append(texts.next());
        }
        return chunk.toString().getBytes(UTF_8);
    }
}
