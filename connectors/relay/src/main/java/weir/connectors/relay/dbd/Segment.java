package weir.connectors.relay.dbd;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * A file of messages that the relay leaves in the spool. After a header, each record is a stamp (8 bytes), a sequence
 * (8), a protocol version (2), and then the cluster's name and the message, each after its length (4).
 */
public final class Segment {
    public static final String SUFFIX = ".dbd";

    private static final byte[] HEADER = "WEIRDBD1".getBytes(US_ASCII);

    private Segment() {}

    public static byte[] header() {
        return HEADER.clone();
    }

    /** One record. Only messages whose every field is known may be given, and their secrets are left out. */
    public static byte[] encode(AcceptedMessage heard, boolean keepsSubmitLine) {
        byte[] cluster = heard.cluster().getBytes(UTF_8);
        int size = heard.message().sizeWithoutSecrets(keepsSubmitLine);
        var record = ByteBuffer.allocate(26 + cluster.length + size)
                .putLong(heard.stamp())
                .putLong(heard.sequence())
                .putShort((short) heard.message().fields().release().protocolVersion())
                .putInt(cluster.length)
                .put(cluster)
                .putInt(size);
        return heard.message().writeWithoutSecrets(record, keepsSubmitLine).array();
    }

    /** Hands over each whole record, and throws {@link MalformedMessageException} at the first that is not. */
    public static void decode(byte[] file, Consumer<AcceptedMessage> sink) {
        if (!Arrays.equals(file, 0, Math.min(file.length, HEADER.length), HEADER, 0, HEADER.length)) {
            throw new MalformedMessageException("it does not begin like a file of the relay's");
        }
        var in = new Cursor(file, HEADER.length, file.length);
        while (in.remaining() > 0) {
            long stamp = in.unsigned(8);
            long sequence = in.unsigned(8);
            int version = in.u16();
            var name = in.blob();
            var release =
                    Release.of(version).orElseThrow(() -> new MalformedMessageException(Release.unknown(version)));
            var message = Message.decode(in.blob(), release);
            if (!message.type().isNews() && !message.type().listsNames()) {
                throw new MalformedMessageException("the relay keeps no " + message.type());
            }
            sink.accept(new AcceptedMessage(
                    new String(file, name.position(), name.remaining(), UTF_8), stamp, sequence, message));
        }
    }
}
