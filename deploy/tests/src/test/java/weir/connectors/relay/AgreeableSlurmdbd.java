package weir.connectors.relay;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.Message;
import weir.connectors.relay.dbd.MessageType;

/** Accepts every message of Slurm 25.11 and stores none, for playing recordings and for timing the relay alone. */
public final class AgreeableSlurmdbd implements AutoCloseable {
    private static final int GET_JOBS = 1444;
    private static final int GOT_JOBS = 1421;
    private static final int GET_TRES = 1486;
    private static final int GET_QOS = 1448;

    private final ServerSocket listener = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
    private final AtomicLong jobStarts = new AtomicLong();
    private volatile int jobsReplyBytes = 2;
    private volatile byte[] tres = Frames.recorded(MessageType.GOT_TRES);

    public AgreeableSlurmdbd() throws IOException {
        daemon(() -> {
            while (true) {
                var client = new End(listener.accept());
                daemon(() -> serve(client));
            }
        });
    }

    /** Work that ends when its socket does. */
    public interface SocketTask {
        void run() throws IOException;
    }

    public static void daemon(SocketTask task) {
        var thread = new Thread(() -> {
            try {
                task.run();
            } catch (IOException e) {
                // The other end has gone.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    /** What sacct sends. */
    public static byte[] getJobs() {
        return Frames.blank(GET_JOBS, 100);
    }

    public int port() {
        return listener.getLocalPort();
    }

    public long jobStarts() {
        return jobStarts.get();
    }

    public void answerSacctWith(int bytes) {
        jobsReplyBytes = bytes;
    }

    public void listTres(byte[] reply) {
        tres = reply.clone();
    }

    private void serve(End client) throws IOException {
        try (client) {
            while (true) {
                byte[] request = client.receive();
                if (ByteBuffer.wrap(request).getShort() == GET_JOBS) {
                    sendJobs(client);
                } else {
                    client.send(answer(request));
                }
            }
        }
    }

    private void sendJobs(End client) throws IOException {
        client.sendBytes(ByteBuffer.allocate(6)
                .putInt(jobsReplyBytes)
                .putShort((short) GOT_JOBS)
                .array());
        byte[] block = new byte[1 << 16];
        for (int left = jobsReplyBytes - 2; left > 0; left -= block.length) {
            client.sendBytes(left >= block.length ? block : new byte[left]);
        }
    }

    private byte[] answer(byte[] request) {
        int code = ByteBuffer.wrap(request).getShort();
        return switch (Frames.typeOf(request)) {
            case PERSIST_INIT -> Frames.rc(0, Frames.RELEASE.protocolVersion());
            case SEND_MULT_MSG ->
                Frames.replies(Frames.split(request).stream().map(this::answer).toArray(byte[][]::new));
            case JOB_START -> {
                jobStarts.incrementAndGet();
                var start = Message.decode(request, Frames.RELEASE);
                byte[] reply = Frames.idRc(start.jobId(), 0);
                ByteBuffer.wrap(reply).putLong(6, start.dbIndex());
                yield reply;
            }
            default ->
                switch (code) {
                    case GET_TRES -> tres;
                    case GET_QOS -> Frames.recorded(MessageType.GOT_QOS);
                    default -> Frames.rc(0, code);
                };
        };
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
