package weir.connectors.relay;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;

/** A socket on which a test plays slurmctld or slurmdbd. */
public final class End implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;

    public End(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 1 << 16));
    }

    public static End connect(int port) throws IOException {
        return new End(new Socket(InetAddress.getLoopbackAddress(), port));
    }

    /** The frames, each after its length. */
    public static byte[] onTheWire(byte[]... frames) {
        int size = 0;
        for (byte[] frame : frames) {
            size += 4 + frame.length;
        }
        var bytes = ByteBuffer.allocate(size);
        for (byte[] frame : frames) {
            bytes.putInt(frame.length).put(frame);
        }
        return bytes.array();
    }

    public void send(byte[]... frames) throws IOException {
        sendBytes(onTheWire(frames));
    }

    public void sendBytes(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    public byte[] receive() throws IOException {
        return receiveBytes(in.readInt());
    }

    public byte[] receiveBytes(int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return bytes;
    }

    public byte[] ask(byte[] frame) throws IOException {
        send(frame);
        return receive();
    }

    public DataInputStream in() {
        return in;
    }

    /** Waits for the next thing to happen, and tells whether it was the end of the connection. */
    public boolean isClosedWithoutAWord() throws IOException {
        try {
            return in.read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
