package weir.connectors.notify.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import weir.schemas.avro.Delivery;

/** Message-IDs that are the same on every try and on every host, so they name neither a time nor the sender's domain. */
public final class MessageIds {
    private MessageIds() {}

    /** A resend keeps the id of the first sending. */
    public static String ofOutgoing(String outgoingId) {
        return of("job", Resend.original(outgoingId));
    }

    /** A digest is not on the outbox, so its receipt names itself. */
    public static boolean isOfDigest(Delivery receipt) {
        return receipt.getOutgoingId().equals(receipt.getMessageId());
    }

    public static String of(String kind, String identity) {
        String hash = Hashing.sha256().hashString(identity, UTF_8).toString();
        return "<" + kind + "." + hash.substring(0, 32) + "@slurm.weir>";
    }
}
