package weir.deploy.api.waiting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import weir.deploy.api.http.Peer;

/**
 * Writes an answer without ever blocking, so that a client that has stopped reading holds up nobody. Text that is not
 * sent yet is replaced by newer text on the same subject, which bounds what such a client costs.
 */
final class AsyncResponseWriter implements WriteListener {
    private static final int CHUNK_CHARACTERS = 16_384;

    private final ServletOutputStream out;
    private final CompletableFuture<Void> over = new CompletableFuture<>();
    private final Map<String, String> unsent = new LinkedHashMap<>();
    private final Peer peer;
    private long unsentCharacters;
    private int chunkBytes;
    private boolean possible;
    private boolean unflushed;
    private boolean ending;

    private AsyncResponseWriter(ServletOutputStream out, Peer peer) {
        this.peer = peer;
        this.out = out;
    }

    /** The request must already be asynchronous. */
    static AsyncResponseWriter to(ServletOutputStream out, Peer peer) {
        var writer = new AsyncResponseWriter(out, peer);
        peer.whenClosed(() -> writer.over.complete(null));
        out.setWriteListener(writer);
        return writer;
    }

    /** Completes when all is written, or the client has gone. */
    CompletableFuture<Void> over() {
        return over;
    }

    synchronized void send(String subject, String text) {
        unsentCharacters += text.length()
                - requireNonNullElse(unsent.put(subject, text), "").length();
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
                chunkBytes = 0;
                if (!unsent.isEmpty()) {
                    byte[] chunk = nextChunk();
                    chunkBytes = chunk.length;
                    out.write(chunk);
                    unflushed = true;
                } else if (ending) {
                    over.complete(null);
                } else if (unflushed) {
                    unflushed = false;
                    out.flush();
                } else {
                    break;
                }
            }
            if (!over.isDone()) {
                peer.hold(unsentCharacters + chunkBytes);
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
        unsentCharacters -= chunk.length();
        return chunk.toString().getBytes(UTF_8);
    }
}
