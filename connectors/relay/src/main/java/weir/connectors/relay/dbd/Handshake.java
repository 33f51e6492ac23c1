package weir.connectors.relay.dbd;

import java.util.OptionalInt;

/** The first exchange of a connection, which alone gives the cluster's name and the protocol version. */
public final class Handshake {
    /** Far more than any credential needs. */
    public static final int LARGEST_FRAME = 16 * 1024;

    private Handshake() {}

    /** The cluster named in an opening frame, or empty if it names none. */
    public static String cluster(byte[] opening) {
        var header = new Cursor(opening);
        header.skip(8);
        long bodyLength = header.u32();
        if (bodyLength > header.remaining()) {
            throw new MalformedMessageException("the opening message is shorter than its header says");
        }
        // The body is found from the end, because each authentication plugin packs its credential differently.
        var body = new Cursor(opening, opening.length - (int) bodyLength, opening.length);
        body.skip(2);
        String cluster = body.text();
        if (cluster != null && cluster.length() > 255) {
            throw new MalformedMessageException("the cluster's name has " + cluster.length() + " characters");
        }
        return cluster == null ? "" : cluster;
    }

    /** The protocol version that slurmdbd agreed to, or empty if it refused the connection. */
    public static OptionalInt version(byte[] reply) {
        // This reply has had one layout in all releases.
        var message = Message.decode(reply, Release.V22_05);
        return message.type() == MessageType.PERSIST_RC && message.isSuccess()
                ? OptionalInt.of((int) message.fields().number("ret_info"))
                : OptionalInt.empty();
    }
}
