package weir.deploy.tests.releases;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.connectors.relay.AgreeableSlurmdbd;
import weir.connectors.relay.End;
import weir.connectors.relay.dbd.CaptureFrames;
import weir.connectors.relay.dbd.MessageType;

/** Passes connections to slurmdbd on, and keeps their frames in the form that {@code weir ingest} reads. */
final class WireTap implements AutoCloseable {
    private record Frame(long micros, int connection, CaptureFrames.Kind kind, byte[] bytes) {
        MessageType type() {
            return MessageType.of(Short.toUnsignedInt(ByteBuffer.wrap(bytes).getShort()));
        }
    }

    private final ServerSocket listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    private final Queue<Frame> frames = new ConcurrentLinkedQueue<>();

    WireTap(int upstream) throws IOException {
        AgreeableSlurmdbd.daemon(() -> {
            for (int count = 0; ; count++) {
                int connection = count;
                var client = new End(listener.accept());
                AgreeableSlurmdbd.daemon(() -> {
                    try (client;
                            var slurmdbd = End.connect(upstream)) {
                        AgreeableSlurmdbd.daemon(() -> copy(slurmdbd, client, connection, CaptureFrames.Kind.REPLY));
                        copy(client, slurmdbd, connection, CaptureFrames.Kind.REQUEST);
                    }
                });
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** The last connection that listed the QOS, for their names, and then those of slurmctld. */
    byte[] capture() {
        List<Frame> all = List.copyOf(frames);
        int naming = all.stream()
                .filter(frame -> frame.type() == MessageType.GOT_QOS)
                .mapToInt(Frame::connection)
                .max()
                .orElseThrow();
        Set<Integer> controllers = all.stream()
                .filter(frame -> frame.type() == MessageType.REGISTER_CTLD)
                .map(Frame::connection)
                .collect(Collectors.toSet());
        var out = ByteStreams.newDataOutput();
        out.write("DBDCAP1\n".getBytes(US_ASCII));
        Stream.concat(
                        all.stream().filter(frame -> frame.connection == naming),
                        all.stream().filter(frame -> controllers.contains(frame.connection)))
                .forEach(frame -> {
                    out.writeLong(frame.micros);
                    out.writeInt(frame.connection);
                    out.writeByte(frame.kind.ordinal());
                    out.write(End.onTheWire(frame.bytes));
                });
        return out.toByteArray();
    }

    private void copy(End from, End to, int connection, CaptureFrames.Kind kind) throws IOException {
        try (to) {
            while (true) {
                byte[] bytes = from.receive();
                frames.add(new Frame(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()), connection, kind, bytes));
                to.send(bytes);
            }
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
