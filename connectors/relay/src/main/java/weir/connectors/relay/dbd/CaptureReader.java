package weir.connectors.relay.dbd;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.CaptureFrames.Frame;
import weir.schemas.avro.Event;

/**
 * Reads a recording of connections to slurmdbd as events: one for each message that slurmdbd accepted. The same file
 * always gives the same events. Whatever is whole is read, and each fault is reported with its place.
 */
public final class CaptureReader {
    /** Something in the file that could not be read, at this byte of the unpacked file. */
    public record Fault(long offset, String reason) {
        @Override
        public String toString() {
            return "byte " + offset + ": " + reason;
        }
    }

    private static final int MOST_CONNECTIONS = 100_000;
    private static final long MOST_UNANSWERED_BYTES = 128 << 20;

    private static final class Connection {
        String cluster = "";

        @Nullable
        Release release;

        @Nullable
        Frame request;

        /** Its messages cannot be read, and that has been said. */
        boolean lost;
    }

    private final @Nullable String cluster;
    private final DbdNames known;
    private final Consumer<Event> events;
    private final Consumer<Fault> faults;
    private final Map<Integer, Connection> connections = new HashMap<>();
    private final Map<DbdNames.Kind, Map<String, String>> listed = new HashMap<>();
    private final CaptureClock clock = new CaptureClock();
    private long unansweredBytes;

    /**
     * @param cluster replaces the name in the capture
     * @param known consulted for the names that the capture does not list itself
     * @param events receives them marked as imported
     */
    public CaptureReader(@Nullable String cluster, DbdNames known, Consumer<Event> events, Consumer<Fault> faults) {
        this.cluster = cluster;
        this.known = known;
        this.events = events;
        this.faults = faults;
    }

    /** Reads one capture, already unpacked. */
    public void read(InputStream file) throws IOException {
        var frames = new CaptureFrames(file);
        try {
            for (var frame = frames.next(); frame != null; frame = frames.next()) {
                take(frame);
            }
        } catch (EOFException e) {
            faults.accept(new Fault(frames.offset(), "the capture is truncated: it ends inside this record"));
        } catch (MalformedMessageException | ZipException e) {
            faults.accept(new Fault(frames.offset(), "the capture is damaged from here on: " + e.getMessage()));
        }
    }

    private void take(Frame frame) {
        if (frame.kind() == CaptureFrames.Kind.CLOSED || frame.kind() == CaptureFrames.Kind.OPENED) {
            Connection ended = connections.remove(frame.connection());
            unansweredBytes -= ended == null ? 0 : size(ended.request);
            return;
        }
        var connection = connections.computeIfAbsent(frame.connection(), number -> new Connection());
        var request = connection.request;
        connection.request = frame.kind() == CaptureFrames.Kind.REQUEST ? frame : null;
        unansweredBytes += size(connection.request) - size(request);
        if (connections.size() > MOST_CONNECTIONS || unansweredBytes > MOST_UNANSWERED_BYTES) {
            throw new MalformedMessageException("it is beyond the limit of " + MOST_CONNECTIONS
                    + " open connections or " + (MOST_UNANSWERED_BYTES >> 20) + " MiB of unanswered requests");
        }
        if (frame.kind() == CaptureFrames.Kind.REPLY && request != null) {
            try {
                exchange(connection, request, frame);
            } catch (MalformedMessageException e) {
                faults.accept(new Fault(request.offset(), String.valueOf(e.getMessage())));
            }
        }
    }

    private void exchange(Connection connection, Frame request, Frame reply) {
        if (request.type() == MessageType.PERSIST_INIT) {
            open(connection, request, reply);
            return;
        }
        boolean news = request.type().isNews() || request.type().isBatchRequest();
        var release = connection.release;
        if (release == null) {
            if (news && !connection.lost) {
                connection.lost = true;
                throw new MalformedMessageException("the capture lacks the opening of this connection, "
                        + "and without the Slurm version given there its messages cannot be read");
            }
        } else if (reply.type().listsNames()) {
            var listing = DbdNames.Listing.of(Message.decode(bytes(reply), release));
            listed.computeIfAbsent(listing.kind(), kind -> new HashMap<>()).putAll(listing.namesById());
        } else if (news) {
            var exchange = new DbdExchange(bytes(request), release, message -> false);
            exchange.faults().forEach(reason -> faults.accept(new Fault(request.offset(), reason)));
            if (connection.cluster.isEmpty()) {
                connection.release = null;
                connection.lost = true;
                throw new MalformedMessageException("the connection names no cluster; give one with --cluster");
            }
            for (var message : exchange.finish(bytes(reply)).accepted()) {
                events.accept(
                        DbdEvents.of(clock.stamp(connection.cluster, request.stamp(), message), this::name, true));
            }
        }
    }

    private void open(Connection connection, Frame request, Frame reply) {
        connection.release = null;
        connection.lost = true;
        var version = Handshake.version(bytes(reply));
        if (version.isPresent()) {
            connection.cluster = cluster != null ? cluster : Handshake.cluster(bytes(request));
            connection.release = Release.of(version.getAsInt())
                    .orElseThrow(() -> new MalformedMessageException(Release.unknown(version.getAsInt())));
        }
    }

    private @Nullable String name(String ofCluster, DbdNames.Kind kind, String id) {
        String name = listed.getOrDefault(kind, Map.of()).get(id);
        return name != null ? name : known.of(ofCluster, kind, id);
    }

    private static long size(@Nullable Frame frame) {
        return frame == null || frame.bytes() == null ? 0 : frame.bytes().length;
    }

    private static byte[] bytes(Frame frame) {
        byte[] bytes = frame.bytes();
        if (bytes == null) {
            throw new MalformedMessageException("a " + frame.type() + " is too large to read");
        }
        return bytes;
    }
}
